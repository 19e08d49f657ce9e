#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "sim/model/onnx/importer.hpp"

namespace spillcast::onnx {
namespace {

Extents first_axes(std::size_t count) {
  Extents axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// A copy of the first input's values. One that changes no size is taken to change nothing.
Symbol resized(Importer& in, const Extents& shape) {
  const Symbol& x = in.input(0);
  return shape == x.shape ? viewed_as(x, shape) : in.stream({&x}, shape);
}

/// Works out a small constant's values, given where each comes from in the first input.
template <class Source>
Symbol with_numbers(const Importer& in, Symbol result, Source source) {
  const Symbol& x = in.input(0);
  if (x.numbers)
    result.numbers =
        tabulate(result.shape, [&](const Extents& place) { return number_at(x, source(place)); });
  return result;
}

void transpose(Importer& in) {
  const Symbol& x = in.input(0);
  const Extents straight = first_axes(x.shape.size());
  const Extents order = in.integers("perm").value_or(Extents(straight.rbegin(), straight.rend()));
  in.require(std::ranges::is_permutation(order, straight), "its order of axes does not suit its input");
  Extents shape;
  Extents long_axes;
  for (const std::int64_t axis : order) {
    shape.push_back(x.shape[axis]);
    if (x.shape[axis] > 1) long_axes.push_back(axis);
  }
  if (std::ranges::is_sorted(long_axes)) return in.give(viewed_as(x, shape));
  Symbol result = !x.flows() && x.rank() == 2 ? x : in.stream({&x}, shape);
  result.shape = shape;
  result.transposed = !x.flows() && x.rank() == 2 && !x.transposed;
  in.give(with_numbers(in, std::move(result), [&](const Extents& place) {
    Extents source(place.size());
    for (std::size_t axis = 0; axis < place.size(); ++axis) source[order[axis]] = place[axis];
    return source;
  }));
}

void slice(Importer& in) {
  const Symbol& x = in.input(0);
  const Extents starts = in.required_integers("starts", 1);
  const Extents ends = in.required_integers("ends", 2);
  const Extents axes = in.integers("axes", 3).value_or(first_axes(starts.size()));
  const Extents steps = in.integers("steps", 4).value_or(Extents(starts.size(), 1));
  in.require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size() &&
                 std::ranges::count(steps, 0) == 0,
             "its starts, ends, axes and steps do not agree");
  Extents shape = x.shape;
  Extents first(shape.size(), 0);
  Extents stride(shape.size(), 1);
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const std::size_t axis = in.axis(axes[index], x.rank());
    const std::int64_t length = x.shape[axis];
    const std::int64_t back = steps[index] < 0 ? 1 : 0;
    const auto bound = [&](std::int64_t given) {
      return std::clamp(given < 0 ? given + length : given, -back, length - back);
    };
    first[axis] = bound(starts[index]);
    stride[axis] = steps[index];
    const std::int64_t distance = (bound(ends[index]) - first[axis]) * (1 - 2 * back);
    shape[axis] = ceil_div(std::max<std::int64_t>(0, distance), std::abs(steps[index]));
  }
  const bool reverses = std::ranges::any_of(steps, [](std::int64_t step) { return step < 0; });
  in.give(with_numbers(in, reverses ? in.stream({&x}, shape) : resized(in, shape), [&](Extents place) {
    for (std::size_t axis = 0; axis < place.size(); ++axis)
      place[axis] = first[axis] + place[axis] * stride[axis];
    return place;
  }));
}

void split_up(Importer& in) {
  const Extents& from = in.input(0).shape;
  const std::size_t axis = in.axis(in.integer("axis", 0), std::ssize(from));
  const std::int64_t parts = std::ssize(in.node->outputs);
  Extents even(parts, ceil_div(from[axis], parts));
  even.back() = from[axis] - even[0] * (parts - 1);
  const Extents sizes = in.integers("split", 1).value_or(even);
  in.require(std::ssize(sizes) == parts && std::ranges::min(sizes) >= 0 &&
                 std::reduce(sizes.begin(), sizes.end()) == from[axis],
             "its parts do not add up to its input");
  std::int64_t first = 0;
  for (std::size_t part = 0; part < sizes.size(); first += sizes[part++]) {
    Extents shape = from;
    shape[axis] = sizes[part];
    const auto source = [&](Extents place) {
      place[axis] += first;
      return place;
    };
    in.give(with_numbers(in, resized(in, shape), source), part);
  }
}

void gather(Importer& in) {
  const Symbol& x = in.input(0);
  const Symbol& indices = in.input(1);
  const auto axis = static_cast<std::ptrdiff_t>(in.axis(in.integer("axis", 0), x.rank()));
  Extents shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  Symbol result = in.stream(indices.flows() ? in.inputs() : std::vector{&x}, shape);
  if (!indices.numbers) return in.give(std::move(result));
  in.give(with_numbers(in, std::move(result), [&](Extents place) {
    const auto inner = place.begin() + axis;
    const double index = number_at(indices, {inner, inner + indices.rank()});
    const auto length = static_cast<double>(x.shape[axis]);
    in.require(index >= -length && index < length, "an index lies outside its input");
    place.insert(place.erase(inner, inner + indices.rank()),
                 static_cast<std::int64_t>(index < 0 ? index + length : index));
    return place;
  }));
}

void concat(Importer& in) {
  const std::vector<const Symbol*> parts = in.inputs();
  const std::size_t axis = in.axis(in.integer("axis", 1), parts[0]->rank());
  Extents shape = parts[0]->shape;
  for (const Symbol* part : std::span(parts).subspan(1)) {
    Extents others = part->shape;
    if (others.size() == shape.size()) others[axis] = shape[axis];
    in.require(others == shape, "its inputs differ along another axis than the one that it joins");
    shape[axis] += part->shape[axis];
  }
  if (axis == 1 && shape[0] == in.batch && std::ranges::all_of(parts, &Symbol::flows)) {
    std::vector<Feature> features(parts.size());
    std::ranges::transform(parts, features.begin(), [&](const Symbol* part) { return in.feature(*part); });
    return in.give(in.network.concat(features), shape);
  }
  Symbol result = in.stream(parts, shape);
  if (std::ranges::all_of(parts, [](const Symbol* part) { return part->numbers.has_value(); })) {
    result.numbers = tabulate(shape, [&](Extents place) {
      auto part = parts.begin();
      for (; place[axis] >= (*part)->shape[axis]; ++part) place[axis] -= (*part)->shape[axis];
      return number_at(**part, place);
    });
  }
  in.give(std::move(result));
}

void expand(Importer& in) {
  const Extents shape = broadcast(in, in.input(0).shape, in.required_integers("shape", 1));
  Symbol result = with_numbers(in, resized(in, shape), [](const Extents& place) { return place; });
  result.is_blank = in.input(0).shape.empty() && in.input(0).numbers == Numbers{0};
  in.give(std::move(result));
}

void pad(Importer& in) {
  Extents shape = in.input(0).shape;
  const Extents pads = in.required_integers("pads", 1);
  const Extents axes = in.integers("axes", 3).value_or(first_axes(shape.size()));
  in.require(pads.size() == 2 * axes.size(), "its pads do not suit its input");
  for (std::size_t index = 0; index < axes.size(); ++index)
    shape[in.axis(axes[index], std::ssize(shape))] += pads[index] + pads[index + axes.size()];
  in.give(resized(in, shape));
}

/// Resize, Upsample and Tile.
void scale_up(Importer& in) {
  Extents shape = in.input(0).shape;
  const Extents axes = in.integers("axes").value_or(first_axes(shape.size()));
  const std::optional<Numbers> sizes = in.numbers("sizes", 3);
  const Numbers given =
      sizes ? *sizes : in.numbers("scales", in.node->inputs.size() == 2 ? 1 : 2).value_or(Numbers{});
  in.require(given.size() == axes.size(), "its scales or sizes do not suit its input");
  for (std::size_t index = 0; index < axes.size(); ++index) {
    std::int64_t& extent = shape[in.axis(axes[index], std::ssize(shape))];
    const double wanted = sizes ? given[index] : static_cast<double>(extent) * given[index];
    in.require(wanted >= 0 && wanted <= 1e12, "its scales or sizes are out of range");
    extent = static_cast<std::int64_t>(wanted);
  }
  in.give(resized(in, shape));
}

void trade_depth(Importer& in) {
  const Extents& x = in.input(0).shape;
  const std::int64_t side = in.integer("blocksize", 0);
  in.require(x.size() == 4 && side >= 1 && side <= 1000, "its block size does not suit its input");
  const Extents shape = in.node->type == "DepthToSpace"
                            ? Extents{x[0], x[1] / (side * side), x[2] * side, x[3] * side}
                            : Extents{x[0], x[1] * side * side, x[2] / side, x[3] / side};
  in.require(values_in(in.checked(shape)) == values_in(x), "its block size does not suit its input");
  in.give(resized(in, shape));
}

constexpr auto movement_table = std::to_array<Rule>({
    {"Transpose", transpose},
    {"Slice", slice},
    {"Split", split_up},
    {"Gather", gather},
    {"Concat", concat},
    {"Expand", expand},
    {"Pad", pad},
    {"Resize", scale_up},
    {"Upsample", scale_up},
    {"Tile", scale_up},
    {"DepthToSpace", trade_depth},
    {"SpaceToDepth", trade_depth},
});

}  // namespace

std::span<const Rule> movement_rules() {
  return movement_table;
}

}  // namespace spillcast::onnx
