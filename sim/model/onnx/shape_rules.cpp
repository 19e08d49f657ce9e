#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/model/onnx/importer.hpp"

namespace spillcast::onnx {
namespace {

void give_view(Importer& in, const Extents& shape) {
  const Symbol& x = in.input(0);
  if (values_in(in.checked(shape)) != values_in(x.shape))
    throw in.invalid(fmt::format("it views {} as {}", format_extents(x.shape), format_extents(shape)));
  in.give(viewed_as(x, shape));
}

/// TorchScript's exporter stores equal weights once, and names the others by Identity nodes.
void identity(Importer& in) {
  Symbol x = viewed_as(in.input(0), in.input(0).shape);
  x.name.clear();
  in.give(std::move(x));
}

void cast(Importer& in) {
  constexpr std::array real_types{1, 10, 11, 16};
  Symbol x = viewed_as(in.input(0), in.input(0).shape);
  x.is_integer =
      in.has_input(1) ? in.input(1).is_integer : std::ranges::count(real_types, in.integer("to", 1)) == 0;
  if (x.is_integer && x.numbers) {
    for (double& number : *x.numbers) number = std::trunc(number);
  }
  in.give(std::move(x));
}

void reshape(Importer& in) {
  const Extents& from = in.input(0).shape;
  Extents shape = in.required_integers("shape", 1);
  for (std::size_t axis = 0; axis < std::min(shape.size(), from.size()); ++axis) {
    if (shape[axis] == 0 && in.integer("allowzero", 0) == 0) shape[axis] = from[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = values_in(from) / std::max<std::int64_t>(1, values_in(in.checked(shape)));
  }
  give_view(in, shape);
}

void flatten(Importer& in) {
  const Extents& from = in.input(0).shape;
  const std::int64_t given = in.integer("axis", 1);
  const std::int64_t rank = std::ssize(from);
  const auto cut = from.begin() + (given == rank ? rank : static_cast<std::int64_t>(in.axis(given, rank)));
  give_view(in, {values_in({from.begin(), cut}), values_in({cut, from.end()})});
}

void squeeze(Importer& in) {
  Extents shape = in.input(0).shape;
  const std::optional<Extents> axes = in.integers("axes", 1);
  for (const std::int64_t axis : axes.value_or(Extents{})) shape[in.axis(axis, std::ssize(shape))] = -1;
  std::erase(shape, axes ? -1 : 1);
  give_view(in, shape);
}

void unsqueeze(Importer& in) {
  const Extents& from = in.input(0).shape;
  const Extents axes = in.required_integers("axes", 1);
  Extents shape(from.size() + axes.size(), -1);
  for (const std::int64_t axis : axes) shape[in.axis(axis, std::ssize(shape))] = 1;
  for (const std::int64_t extent : from) *std::ranges::find(shape, -1) = extent;
  give_view(in, shape);
}

void constant(Importer& in) {
  in.require(in.node->attributes.size() == 1, "it does not have one value");
  const auto& [name, value] = *in.node->attributes.begin();
  if (value.tensor) {
    Symbol symbol = symbol_of(*value.tensor);
    symbol.name.clear();
    return in.give(std::move(symbol));
  }
  const bool is_list = name.ends_with('s');
  in.require(is_list || value.numbers.size() == 1, "its value is no number or tensor");
  in.give({.shape = is_list ? Extents{std::ssize(value.numbers)} : Extents{},
           .numbers = value.numbers,
           .is_integer = name.starts_with("value_int")});
}

void constant_of_shape(Importer& in) {
  Symbol result{in.checked(in.required_integers("shape", 0))};
  Numbers filling{0};
  if (const auto value = in.node->attributes.find("value"); value != in.node->attributes.end()) {
    const Constant given = value->second.tensor.value_or(Constant{});
    filling = given.numbers.value_or(Numbers{});
    result.is_integer = given.is_integer;
  }
  if (filling.size() == 1)
    result.numbers = tabulate(result.shape, [&](const Extents&) { return filling[0]; });
  in.give(std::move(result));
}

void shape_of(Importer& in) {
  const Symbol& x = in.input(0);
  const auto bound = [&](std::int64_t given) {
    return std::clamp<std::int64_t>(given < 0 ? given + x.rank() : given, 0, x.rank());
  };
  const std::int64_t start = bound(in.integer("start", 0));
  const std::int64_t end = std::max(start, bound(in.integer("end", x.rank())));
  in.give({.shape = {end - start},
           .numbers = Numbers(x.shape.begin() + start, x.shape.begin() + end),
           .is_integer = true});
}

void size_of(Importer& in) {
  in.give({.numbers = Numbers{static_cast<double>(values_in(in.input(0).shape))}, .is_integer = true});
}

void range(Importer& in) {
  const auto scalar = [&](std::string_view name, std::size_t index) {
    const Numbers given = in.numbers(name, index).value_or(Numbers{});
    in.require(given.size() == 1, "its bounds are not single numbers");
    return given[0];
  };
  const double start = scalar("start", 0);
  const double step = scalar("delta", 2);
  const double count = step == 0 ? -1 : std::max(std::ceil((scalar("limit", 1) - start) / step), 0.0);
  in.require(count >= 0 && count <= 1e12, "its range has no end");
  const Extents shape{static_cast<std::int64_t>(count)};
  in.give({.shape = shape,
           .numbers = tabulate(
               shape, [&](const Extents& place) { return start + step * static_cast<double>(place[0]); }),
           .is_integer = in.input(0).is_integer});
}

constexpr auto shape_table = std::to_array<Rule>({
    {"Identity", identity},
    {"Dropout", identity},
    {"Cast", cast},
    {"CastLike", cast},
    {"Reshape", reshape},
    {"Flatten", flatten},
    {"Squeeze", squeeze},
    {"Unsqueeze", unsqueeze},
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape},
    {"Shape", shape_of},
    {"Size", size_of},
    {"Range", range},
});

}  // namespace

std::span<const Rule> shape_rules() {
  return shape_table;
}

}  // namespace spillcast::onnx
