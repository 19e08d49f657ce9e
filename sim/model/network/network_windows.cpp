// The part of NetworkWriter whose operations slide a window over an image.

#include <fmt/format.h>

#include "sim/model/network/network_writer.hpp"

namespace spillcast {
namespace {

std::int64_t span_of(const Stride& axis) {
  return std::int64_t{axis.dilation} * (axis.size - 1) + 1;
}

/// How many places the window takes along one axis, or 0 if it does not fit.
std::int64_t places(std::int64_t length, const Stride& axis, std::int64_t more_after, bool rounds_up) {
  const std::int64_t room =
      length + 2 * std::int64_t{axis.padding} + more_after - span_of(axis) + (rounds_up ? axis.step - 1 : 0);
  if (room < 0) return 0;
  const std::int64_t count = room / axis.step + 1;
  // As in PyTorch, a window that would start past the image is left out.
  return rounds_up && (count - 1) * axis.step >= length + axis.padding ? count - 1 : count;
}

Stride even_stride(std::int64_t length, std::int64_t count) {
  const auto size = static_cast<std::int32_t>(length / count);
  return {size, size, 0, 1};
}

}  // namespace

Feature NetworkWriter::as_image(const Feature& x) {
  if (x.shape.size() != 3) {
    throw error(fmt::format("it needs an image, and its input is {}", format_extents(x.shape)),
                "Give it channels x height x width: only two-dimensional windows are modelled.");
  }
  const ImageShape& own = graph_.tensors[x.tensor].image;
  if (x.shape == Extents{own.channels, own.height, own.width}) return x;
  return stream("an image that is reshaped", {&x, 1}, x.shape);
}

Extents NetworkWriter::slide(const Extents& image, const SlidingWindow& window) const {
  Extents shape{image[0], places(image[1], window.down, window.more_below, window.rounds_up),
                places(image[2], window.across, window.more_right, window.rounds_up)};
  if (shape[1] > 0 && shape[2] > 0) return shape;
  throw error(fmt::format("a window of {} x {} does not fit in its input of {} x {}", span_of(window.down),
                          span_of(window.across), image[1], image[2]),
              "Give a larger job.image, or more padding.");
}

void NetworkWriter::check_groups(std::int64_t channels, std::int64_t filters, std::int64_t groups) const {
  if (groups > 0 && channels % groups == 0 && filters % groups == 0) return;
  throw error(
      fmt::format("{} groups do not divide its {} channels and {} filters", groups, channels, filters),
      "Give a number of groups that divides both.");
}

Feature NetworkWriter::convolve(const Feature& x, std::int64_t filters, const SlidingWindow& window,
                                std::int64_t groups, const ParameterNames& names) {
  const Feature image = as_image(x);
  check_groups(x.shape[0], filters, groups);
  Extents shape = slide(x.shape, window);
  shape[0] = filters;
  Feature y = write(OperationKind::convolve, {&image, 1}, shape);
  const ImageShape filter{static_cast<std::int32_t>(x.shape[0] / groups), window.down.size,
                          window.across.size};
  give_parameters(names, filters, values_in({filter.channels, filter.height, filter.width}), filters, filter);
  last().attributes.down = window.down;
  last().attributes.across = window.across;
  last().attributes.groups = static_cast<std::int32_t>(groups);
  return y;
}

Feature NetworkWriter::convolve_transposed(const Feature& x, std::int64_t filters,
                                           const SlidingWindow& window, std::int64_t groups,
                                           const ParameterNames& names) {
  const Stride point{1, 1, 0, 1};
  const Feature pieces = convolve(x, values_in({filters, window.down.size, window.across.size}),
                                  {point, point}, groups, {names.weight});
  const auto grown = [](std::int64_t length, const Stride& axis, std::int64_t more_after) {
    return (length - 1) * axis.step + span_of(axis) - 2 * std::int64_t{axis.padding} - more_after;
  };
  return stream("a transposed convolution", {&pieces, 1},
                {filters, grown(x.shape[1], window.down, window.more_below),
                 grown(x.shape[2], window.across, window.more_right)},
                {names.bias}, filters);
}

Feature NetworkWriter::pool(OperationKind kind, const Feature& x, const SlidingWindow& window,
                            bool counts_padding) {
  const Feature image = as_image(x);
  if (window.down.padding >= span_of(window.down) || window.across.padding >= span_of(window.across))
    throw error("its padding would fill a whole window", "Give it less padding than its size.");
  Feature y = write(kind, {&image, 1}, slide(x.shape, window));
  last().attributes.down = window.down;
  last().attributes.across = window.across;
  last().attributes.counts_padding = counts_padding;
  return y;
}

Feature NetworkWriter::pool_to(OperationKind kind, const Feature& x, std::int64_t height,
                               std::int64_t width) {
  Feature image = as_image(x);
  if (x.shape[1] == height && x.shape[2] == width) return image;
  if (x.shape[1] % height != 0 || x.shape[2] % width != 0)
    return stream("a pool with uneven windows", {&image, 1}, {x.shape[0], height, width});
  return pool(kind, image, {even_stride(x.shape[1], height), even_stride(x.shape[2], width)});
}

}  // namespace spillcast
