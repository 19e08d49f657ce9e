#include "sim/model/onnx/importer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spillcast::onnx {

Error Importer::invalid(const std::string& cause) const {
  return network.error(cause,
                       "Export the model again. If job.image is set, the file may suit only its own size.");
}

void Importer::require(bool holds, const char* cause) const {
  if (!holds) throw invalid(cause);
}

bool Importer::has_input(std::size_t index) const {
  return index < node->inputs.size() && !node->inputs[index].empty();
}

const Symbol& Importer::input(std::size_t index) const {
  require(has_input(index), "it has too few inputs");
  const auto found = symbols.find(node->inputs[index]);
  if (found != symbols.end()) return found->second;
  throw invalid("it reads " + in_quotes(node->inputs[index]) + ", which no earlier node gives");
}

std::vector<const Symbol*> Importer::inputs() const {
  std::vector<const Symbol*> all{&input(0)};
  for (std::size_t index = 1; index < node->inputs.size(); ++index) {
    if (has_input(index)) all.push_back(&input(index));
  }
  return all;
}

std::optional<Numbers> Importer::numbers(std::string_view name, std::optional<std::size_t> index) const {
  if (const auto found = node->attributes.find(name); found != node->attributes.end())
    return found->second.numbers;
  if (!index || !has_input(*index)) return {};
  if (input(*index).numbers) return input(*index).numbers;
  throw network.error(fmt::format("its '{}' is not known until the model runs", name),
                      "Export the network without the part whose sizes depend on the data.");
}

std::optional<Extents> Importer::integers(std::string_view name, std::optional<std::size_t> index) const {
  const std::optional<Numbers> given = numbers(name, index);
  if (!given) return {};
  Extents list(given->size());
  std::ranges::transform(*given, list.begin(), [&](double one) {
    require(!std::isnan(one), "a setting is not a number");
    return static_cast<std::int64_t>(std::clamp(one, -0x1p40, 0x1p40));
  });
  return list;
}

Extents Importer::required_integers(std::string_view name, std::optional<std::size_t> index) const {
  if (std::optional<Extents> given = integers(name, index)) return *std::move(given);
  throw invalid(fmt::format("its '{}' is missing", name));
}

std::int64_t Importer::integer(std::string_view name, std::int64_t otherwise) const {
  const Extents given = integers(name).value_or(Extents{otherwise});
  return given.empty() ? 0 : given[0];
}

double Importer::number(std::string_view name, double otherwise) const {
  const Numbers given = numbers(name).value_or(Numbers{otherwise});
  return given.empty() ? 0 : given[0];
}

std::string Importer::text(std::string_view name) const {
  const auto found = node->attributes.find(name);
  return found == node->attributes.end() ? "" : found->second.text;
}

std::size_t Importer::axis(std::int64_t given, std::int64_t rank) const {
  if (given >= -rank && given < rank) return static_cast<std::size_t>(given < 0 ? given + rank : given);
  throw invalid(fmt::format("it names axis {} of a tensor that has {}", given, rank));
}

Extents Importer::sample_shape(const Extents& shape) const {
  if (shape.empty() || shape[0] % batch != 0) {
    require(values_in(shape) % batch == 0, "it mixes the samples of a batch");
    return {values_in(shape) / batch};
  }
  Extents sample = shape;
  sample[0] /= batch;
  if (sample[0] > 1 || sample.size() == 1) return sample;
  sample.erase(sample.begin());
  // A signal is an image of one line.
  if (sample.size() == 2) sample.insert(sample.begin() + 1, 1);
  return sample;
}

Feature Importer::feature(const Symbol& symbol) const {
  require(symbol.flows(), "its input does not come from the model's input");
  return {symbol.tensor, sample_shape(symbol.shape)};
}

std::string Importer::weight(const Symbol& symbol, std::int64_t values, const std::string& owner) {
  if (symbol.flows()) {
    throw network.error("the operator is modelled only with constant weights, and these come from the input",
                        "For a transformer, give its config.json or a list of layers.");
  }
  if (values_in(symbol.shape) != values) {
    throw invalid(fmt::format("{} is {}, where its input calls for {} values", in_quotes(symbol.name),
                              format_extents(symbol.shape), values));
  }
  const bool is_own = owners_.try_emplace(symbol.name, owner).first->second == owner;
  std::string name = is_own ? symbol.name : fmt::format("{}.{}", owner, symbol.name);
  weights[name] = symbol.stored;
  return name;
}

const Extents& Importer::checked(const Extents& shape) const {
  double values = 1;
  for (const std::int64_t extent : shape) {
    require(extent >= 0, "its result would have a negative size");
    values *= std::max(1.0, static_cast<double>(extent));
  }
  require(shape.size() <= most_axes && values <= 1e12,
          "its result is past the limits of 8 axes and 1e+12 values");
  return shape;
}

void Importer::give(Symbol result, std::size_t output) {
  checked(result.shape);
  if (result.name.empty()) result.name = node->outputs[output];
  symbols[node->outputs[output]] = std::move(result);
}

Symbol Importer::stream(const std::vector<const Symbol*>& operands, const Extents& shape) {
  checked(shape);
  if (std::ranges::none_of(operands, &Symbol::flows))
    return {.shape = shape, .is_integer = operands.back()->is_integer};
  std::vector<Feature> features;
  ParameterNames names;
  std::int64_t weight_values = 0;
  for (const Symbol* operand : operands) {
    const std::int64_t values = values_in(operand->shape);
    if (operand->flows()) {
      features.push_back(feature(*operand));
    } else if (values > 1 && names.weight.empty()) {
      names.weight = weight(*operand, weight_values = values, node->name);
    } else if (values == weight_values) {
      names.bias = weight(*operand, values, node->name + ".bias");
    }
  }
  const std::string what = "the operator " + node->type;
  return {shape, network.stream(what, features, sample_shape(shape), names, weight_values).tensor};
}

Symbol symbol_of(const Constant& constant) {
  return {.shape = constant.shape,
          .numbers = constant.numbers,
          .is_integer = constant.is_integer,
          .name = constant.name,
          .stored = &constant};
}

Symbol viewed_as(Symbol x, Extents shape) {
  x.is_product = false;
  if (x.transposed && shape != x.shape) x = {.numbers = x.numbers, .is_integer = x.is_integer};
  x.shape = std::move(shape);
  return x;
}

double number_at(const Symbol& constant, const Extents& place) {
  const std::size_t skipped = place.size() - constant.shape.size();
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < constant.shape.size(); ++axis)
    index = index * constant.shape[axis] + (constant.shape[axis] == 1 ? 0 : place[skipped + axis]);
  return constant.numbers.value().at(index);
}

Extents broadcast(const Importer& in, const Extents& a, const Extents& b) {
  Extents shape = a.size() >= b.size() ? a : b;
  const Extents& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = shape[shape.size() - shorter.size() + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != extent && shorter[axis] != 1)
      throw in.invalid(
          fmt::format("its operands of {} and {} do not match", format_extents(a), format_extents(b)));
  }
  return in.checked(shape);
}

}  // namespace spillcast::onnx
