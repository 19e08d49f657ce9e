#include "sim/model/network/layer_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace spillcast {
namespace {

constexpr std::int64_t most_outputs = 100'000'000;

using Pair = std::array<std::int32_t, 2>;

/// One number for both axes, or [down, across].
Pair pair_of(const Field& field, std::int64_t lowest) {
  const auto read = [&](const Field& one) {
    return static_cast<std::int32_t>(one.integer(lowest, max_window));
  };
  if (field.value().kind() != Value::Kind::list) return {read(field), read(field)};
  const std::vector<Field> items = field.items();
  if (items.size() != 2) throw field.error("the list does not have two numbers", "Give [height, width].");
  return {read(items[0]), read(items[1])};
}

Pair pair_or(const Field& entry, std::string_view key, std::int64_t lowest, Pair otherwise) {
  const std::optional<Field> field = entry.find(key);
  return field ? pair_of(*field, lowest) : otherwise;
}

bool flag_or(const Field& entry, std::string_view key, bool otherwise) {
  const std::optional<Field> field = entry.find(key);
  return field ? field->flag() : otherwise;
}

float epsilon_of(const Field& entry) {
  const std::optional<Field> field = entry.find("epsilon");
  if (field && (field->number() < 1e-30 || field->number() > 1))
    throw field->error("it is out of range", "Give a small positive number, such as 1e-5.");
  return field ? static_cast<float>(field->number()) : 1e-5F;
}

SlidingWindow window_of(const Field& entry, bool steps_by_size) {
  const Pair size = pair_of(entry.at("size"), 1);
  const Pair step = pair_or(entry, "stride", 1, steps_by_size ? size : Pair{1, 1});
  const Pair dilation = pair_or(entry, "dilation", 1, {1, 1});
  const Pair padding = pair_or(entry, "padding", 0, {0, 0});
  return {.down = {size[0], step[0], padding[0], dilation[0]},
          .across = {size[1], step[1], padding[1], dilation[1]},
          .rounds_up = flag_or(entry, "ceil", false)};
}

ParameterNames parameters_of(const ListedLayer& layer) {
  return {layer.name + ".weight", flag_or(layer.entry, "bias", true) ? layer.name + ".bias" : ""};
}

template <auto write>
Feature convolution(NetworkWriter& network, const ListedLayer& layer) {
  const std::optional<Field> groups = layer.entry.find("groups");
  return (network.*write)(layer.inputs[0], layer.entry.at("filters").integer(1, most_outputs),
                          window_of(layer.entry, false), groups ? groups->integer(1, most_outputs) : 1,
                          parameters_of(layer));
}

template <OperationKind kind>
Feature pool(NetworkWriter& network, const ListedLayer& layer) {
  const std::optional<Field> to = layer.entry.find("to");
  if (!to)
    return network.pool(kind, layer.inputs[0], window_of(layer.entry, true), kind != OperationKind::max_pool);
  for (const char* key : {"size", "stride", "padding", "ceil"}) {
    if (layer.entry.find(key))
      throw to->error(fmt::format("it cannot go with '{}'", key), "Give the result's side or the window.");
  }
  const Pair sides = pair_of(*to, 1);
  return network.pool_to(kind, layer.inputs[0], sides[0], sides[1]);
}

Feature dense(NetworkWriter& network, const ListedLayer& layer) {
  Feature x = layer.inputs[0];
  if (x.shape.size() == 3) x.shape = {values_in(x.shape)};
  return network.dense(x, layer.entry.at("outputs").integer(1, most_outputs), parameters_of(layer));
}

Feature batch_norm(NetworkWriter& network, const ListedLayer& layer) {
  return network.batch_norm(layer.inputs[0], epsilon_of(layer.entry), parameters_of(layer),
                            layer.name + ".running_mean");
}

Feature layer_norm(NetworkWriter& network, const ListedLayer& layer) {
  const Feature& x = layer.inputs[0];
  if (x.shape.size() == 3)
    throw network.error("its input is an image", "Put a flatten or patches layer before it.");
  return network.layer_norm(x, x.shape.back(), epsilon_of(layer.entry), parameters_of(layer));
}

template <Activation function>
Feature activation(NetworkWriter& network, const ListedLayer& layer) {
  return network.activate(layer.inputs[0], function);
}

Feature streamed(NetworkWriter& network, const ListedLayer& layer) {
  return network.stream("a " + layer.entry.at("type").text() + " layer", layer.inputs, layer.inputs[0].shape);
}

Feature scale(NetworkWriter& network, const ListedLayer& layer) {
  const Extents& shape = layer.inputs[0].shape;
  return network.stream("a scale layer", layer.inputs, shape, {layer.name},
                        shape.size() == 3 ? shape.front() : shape.back());
}

Feature swiglu(NetworkWriter& network, const ListedLayer& layer) {
  Extents shape = layer.inputs[0].shape;
  if (shape.back() % 2 != 0) throw network.error("its input cannot be halved", "Give it an even width.");
  shape.back() /= 2;
  return network.stream("a swiglu layer", layer.inputs, shape);
}

Feature patches(NetworkWriter& network, const ListedLayer& layer) {
  const Extents& image = layer.inputs[0].shape;
  if (image.size() != 3) throw network.error("its input is no image", "Put it after a conv layer.");
  const Extents shape{image[1] * image[2] + (flag_or(layer.entry, "class_token", false) ? 1 : 0), image[0]};
  return network.stream("a patches layer", layer.inputs, shape, {layer.name}, values_in(shape));
}

Feature first_patch(NetworkWriter& network, const ListedLayer& layer) {
  return network.stream("a first_patch layer", layer.inputs, {layer.inputs[0].shape.back()});
}

Feature attention(NetworkWriter& network, const ListedLayer& layer) {
  return network.attention(layer.inputs[0], layer.entry.at("heads").integer(1, max_window));
}

Feature add(NetworkWriter& network, const ListedLayer& layer) {
  Feature sum = layer.inputs[0];
  for (const Feature& x : std::span(layer.inputs).subspan(1)) sum = network.add(sum, x);
  return sum;
}

Feature concat(NetworkWriter& network, const ListedLayer& layer) {
  return network.concat(layer.inputs);
}

Feature flatten(NetworkWriter& /*network*/, const ListedLayer& layer) {
  return {layer.inputs[0].tensor, {values_in(layer.inputs[0].shape)}};
}

Feature unchanged(NetworkWriter& /*network*/, const ListedLayer& layer) {
  return layer.inputs[0];
}

struct LayerType {
  std::string_view name;
  Feature (*write)(NetworkWriter&, const ListedLayer&);
  std::string_view keys = {};
  bool joins = false;
};

constexpr std::string_view convolution_keys = "filters size stride padding dilation groups bias";
constexpr std::string_view pool_keys = "size stride padding ceil to";

constexpr auto layer_types = std::to_array<LayerType>({
    {"conv", convolution<&NetworkWriter::convolve>, convolution_keys},
    {"conv_transpose", convolution<&NetworkWriter::convolve_transposed>, convolution_keys},
    {"dense", dense, "outputs bias"},
    {"batch_norm", batch_norm, "epsilon"},
    {"layer_norm", layer_norm, "epsilon"},
    {"max_pool", pool<OperationKind::max_pool>, pool_keys},
    {"average_pool", pool<OperationKind::average_pool>, pool_keys},
    {"relu", activation<Activation::relu>},
    {"gelu", activation<Activation::gelu>},
    {"silu", activation<Activation::silu>},
    {"sigmoid", streamed},
    {"tanh", streamed},
    {"l2_norm", streamed},
    {"scale", scale},
    {"swiglu", swiglu},
    {"patches", patches, "class_token"},
    {"first_patch", first_patch},
    {"attention", attention, "heads"},
    {"add", add, "", true},
    {"concat", concat, "", true},
    {"flatten", flatten},
    {"dropout", unchanged, "rate"},
});

}  // namespace

void allow_only_keys(const Field& table, std::string_view keys) {
  const std::vector<std::string_view> allowed = split(trim(keys), ' ');
  for (const auto& [key, field] : table.members()) {
    if (std::ranges::find(allowed, key) != allowed.end()) continue;
    const std::vector<std::string> names(allowed.begin(), allowed.end());
    throw field.error("unknown key " + in_quotes(key), "Here the keys are: " + join(names, ", ") + ".");
  }
}

Feature write_layer(NetworkWriter& network, const ListedLayer& layer) {
  const Field named = layer.entry.at("type");
  const auto* type = std::ranges::find(layer_types, lower_case(named.text()), &LayerType::name);
  if (type == layer_types.end()) {
    std::vector<std::string> names;
    names.reserve(layer_types.size());
    for (const LayerType& known : layer_types) names.emplace_back(known.name);
    throw named.error("unknown layer type " + in_quotes(named.text()),
                      "Use one of: " + join(names, ", ") + ".");
  }
  allow_only_keys(layer.entry, fmt::format("type name from {}", type->keys));
  if (type->joins ? layer.inputs.size() < 2 : layer.inputs.size() != 1) {
    throw network.error(
        fmt::format("{} takes {}", type->name, type->joins ? "two inputs or more" : "one input"),
        type->joins ? R"(Name them: from = ["a", "b"].)" : R"(Name it: from = "a".)");
  }
  return type->write(network, layer);
}

}  // namespace spillcast
