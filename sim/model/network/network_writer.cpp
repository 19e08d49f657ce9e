#include "sim/model/network/network_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sim/model/network/arrange.hpp"

namespace spillcast {
namespace {

/// Of one sample's activation, so that every extent fits 32 bits.
constexpr std::int64_t most_values = 2'000'000'000;

}  // namespace

std::int64_t values_in(const Extents& shape) {
  std::int64_t values = 1;
  for (const std::int64_t extent : shape) values = checked_product(values, extent);
  return values;
}

std::string format_extents(const Extents& shape) {
  std::string text;
  for (const std::int64_t extent : shape) text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text.empty() ? "1" : text;
}

void NetworkWriter::begin(std::string name, std::string where) {
  name_ = std::move(name);
  where_ = std::move(where);
}

Error NetworkWriter::error(const std::string& cause, const std::string& fix) const {
  return bad_input(where_, cause, fix);
}

std::string NetworkWriter::unused_name(const std::string& wanted) {
  std::string name = wanted;
  while (!names_.try_emplace(name, 1).second) name = fmt::format("{}_{}", wanted, ++names_[wanted]);
  return name;
}

void NetworkWriter::cannot_execute(const std::string& what) {
  obstacles_.emplace(last().name, what);
}

TensorId NetworkWriter::activation(const std::string& name, const Extents& shape) {
  double values = 1;
  for (const std::int64_t extent : shape) values *= static_cast<double>(std::max<std::int64_t>(extent, 0));
  if (values < 1 || values > most_values) {
    throw error(fmt::format("a sample would have {} values here, and the limits are 1 and 2e+09",
                            format_extents(shape)),
                "Check the sizes, and job.image.");
  }
  Tensor tensor{.name = unused_name(name), .per = Rows::sequence, .columns = values_in(shape)};
  if (shape.size() == 3) {
    tensor.image = {static_cast<std::int32_t>(shape[0]), static_cast<std::int32_t>(shape[1]),
                    static_cast<std::int32_t>(shape[2])};
  }
  graph_.tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(graph_.tensors.size() - 1);
}

TensorId NetworkWriter::parameter(const std::string& name, std::int64_t rows, std::int64_t columns,
                                  ImageShape filter) {
  if (name.empty()) return no_tensor;
  if (rows < 1 || columns < 1 || rows > max_network_weight / columns) {
    throw error(fmt::format("{} would have {} x {} values, and the range is 1 to 3.2e+10", in_quotes(name),
                            rows, columns),
                "Check the sizes, and job.image.");
  }
  const auto [known, is_new] = parameters_.try_emplace(name, static_cast<TensorId>(graph_.tensors.size()));
  if (is_new) {
    graph_.tensors.push_back({.name = unused_name(name),
                              .role = Role::weight,
                              .per = Rows::fixed,
                              .columns = columns,
                              .rows = rows,
                              .stored_as = name,
                              .image = filter});
  }
  const Tensor& weight = graph_.tensors[known->second];
  if (weight.rows == rows && weight.columns == columns && weight.image == filter) return known->second;
  throw error(fmt::format("{} is also used earlier, with another shape", in_quotes(name)),
              "Give each layer a name of its own.");
}

void NetworkWriter::give_parameters(const ParameterNames& names, std::int64_t rows, std::int64_t columns,
                                    std::int64_t bias_values, ImageShape filter) {
  last().weight = parameter(names.weight, rows, columns, filter);
  last().bias = parameter(names.bias, 1, bias_values);
}

Feature NetworkWriter::write(OperationKind kind, std::span<const Feature> inputs, const Extents& shape) {
  if (graph_.operations.size() >= max_network_operations) {
    throw error(fmt::format("the network has more than the limit of {} operations", max_network_operations),
                "Check that this is the file you meant.");
  }
  const TensorId result = activation(name_, shape);
  Operation operation{.name = graph_.tensors[result].name, .kind = kind};
  operation.inputs.reserve(inputs.size());
  for (const Feature& x : inputs) operation.inputs.push_back({x.tensor, 0, graph_.tensors[x.tensor].columns});
  operation.outputs.push_back({result, 0, graph_.tensors[result].columns});
  graph_.operations.push_back(std::move(operation));
  return {result, shape};
}

Feature NetworkWriter::input(const Extents& shape) {
  graph_.input = activation("input", shape);
  graph_.tensors[graph_.input].role = Role::input;
  return {graph_.input, shape};
}

Feature NetworkWriter::dense(const Feature& x, std::int64_t outputs, const ParameterNames& names,
                             bool transposed) {
  Extents shape = x.shape;
  const std::int64_t inputs = std::exchange(shape.back(), outputs);
  Feature y = write(OperationKind::matmul, {&x, 1}, shape);
  give_parameters(names, transposed ? inputs : outputs, transposed ? outputs : inputs, outputs);
  last().attributes.transposed = transposed;
  if (values_in(shape) != outputs) cannot_execute("a dense layer at each position");
  return y;
}

bool NetworkWriter::fold_bias(const Feature& x, const std::string& name, std::int64_t values) {
  if (graph_.operations.empty() || last().kind != OperationKind::matmul || last().bias != no_tensor ||
      last().outputs[0].tensor != x.tensor) {
    return false;
  }
  const Tensor& weight = graph_.tensors[last().weight];
  if (values != (last().attributes.transposed ? weight.columns : weight.rows)) return false;
  last().bias = parameter(name, 1, values);
  return true;
}

Feature NetworkWriter::batch_norm(const Feature& x, float epsilon, const ParameterNames& names,
                                  const std::string& running_mean) {
  const Feature source = x.shape.size() == 3 ? as_image(x) : x;
  const std::int64_t channels = x.shape[0];
  Feature y = write(OperationKind::batch_norm, {&source, 1}, x.shape);
  give_parameters(names, 1, channels, channels);
  last().cache = parameter(running_mean, 2, channels);
  last().attributes.epsilon = epsilon;
  return y;
}

Feature NetworkWriter::layer_norm(const Feature& x, std::int64_t run, float epsilon,
                                  const ParameterNames& names) {
  Feature y = write(OperationKind::layer_norm, {&x, 1}, x.shape);
  give_parameters(names, 1, run, run);
  last().attributes.epsilon = epsilon;
  return y;
}

Feature NetworkWriter::attention(const Feature& x, std::int64_t heads) {
  if (x.shape.size() != 2 || x.shape[1] % (3 * heads) != 0) {
    throw error(fmt::format("attention cannot split {} into queries, keys and values of {} heads",
                            format_extents(x.shape), heads),
                "Put a dense layer before it whose outputs are 3 x heads x the width of a head.");
  }
  Feature y = write(OperationKind::attention, {&x, 1}, {x.shape[0], x.shape[1] / 3});
  const std::int64_t third = last().outputs[0].columns;
  last().inputs = {{x.tensor, 0, third}, {x.tensor, third, third}, {x.tensor, 2 * third, third}};
  Attributes& set = last().attributes;
  set.heads = set.kv_heads = static_cast<std::int32_t>(heads);
  set.head_columns = set.value_columns = static_cast<std::int32_t>(x.shape[1] / (3 * heads));
  cannot_execute("attention between an image's patches");
  return y;
}

Feature NetworkWriter::activate(const Feature& x, Activation function) {
  Feature y = write(OperationKind::activate, {&x, 1}, x.shape);
  last().attributes.activation = function;
  return y;
}

Feature NetworkWriter::add(const Feature& a, const Feature& b) {
  if (a.shape != b.shape) {
    throw error(fmt::format("it adds {} to {}", format_extents(a.shape), format_extents(b.shape)),
                "Give both branches the same shape.");
  }
  return write(OperationKind::add, std::array{a, b}, a.shape);
}

Feature NetworkWriter::concat(std::span<const Feature> parts) {
  Extents shape = parts[0].shape;
  for (const Feature& part : parts.subspan(1)) {
    if (shape.empty() || part.shape.size() != shape.size() ||
        !std::equal(shape.begin() + 1, shape.end(), part.shape.begin() + 1)) {
      throw error(
          fmt::format("it joins {} and {}", format_extents(parts[0].shape), format_extents(part.shape)),
          "Give the branches the same height and width, or flatten them first.");
    }
    shape[0] += part.shape[0];
  }
  return parts.size() == 1 ? parts[0] : write(OperationKind::concat, parts, shape);
}

Feature NetworkWriter::stream(const std::string& what, std::span<const Feature> inputs, const Extents& shape,
                              const ParameterNames& names, std::int64_t weight_values) {
  Feature y = write(OperationKind::elementwise, inputs, shape);
  give_parameters(names, 1, weight_values, weight_values);
  cannot_execute(what);
  return y;
}

Graph NetworkWriter::finish(std::span<const Feature> outputs) {
  std::vector<Feature> flat;
  flat.reserve(outputs.size());
  for (const Feature& output : outputs) flat.push_back({output.tensor, {values_in(output.shape)}});
  name_ = "outputs";
  graph_.logits = concat(flat).tensor;
  if (graph_.logits == graph_.input)
    throw error("the network computes nothing", "Give it at least one layer.");
  arrange_network(graph_);
  const auto blocked = std::ranges::find_if(
      graph_.operations, [&](const Operation& operation) { return obstacles_.contains(operation.name); });
  if (blocked != graph_.operations.end()) graph_.not_executable = obstacles_[blocked->name];
  return std::move(graph_);
}

}  // namespace spillcast
