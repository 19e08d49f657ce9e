#pragma once

#include "kernels/operands.hpp"

/// The forward kernels of a CNN. A row is one sample, ordered [channel][y][x], and weights are fp32.
namespace spillcast::kernels {

/// How a filter or a pool moves along one axis.
struct Axis {
  std::int32_t inputs = 1;
  std::int32_t outputs = 1;
  std::int32_t taps = 1;
  std::int32_t step = 1;
  std::int32_t padding = 0;
  std::int32_t dilation = 1;

  /// It may lie in the padding.
  constexpr std::int32_t input_at(std::int32_t output, std::int32_t tap) const {
    return output * step - padding + tap * dilation;
  }
  constexpr bool holds(std::int32_t input) const { return input >= 0 && input < inputs; }
  /// The output whose `tap` reads `input`, or -1.
  constexpr std::int32_t output_at(std::int32_t input, std::int32_t tap) const {
    const std::int32_t reach = input + padding - tap * dilation;
    return reach >= 0 && reach % step == 0 && reach / step < outputs ? reach / step : -1;
  }
};

struct Window {
  Axis down;
  Axis across;

  constexpr std::int64_t input_plane() const { return std::int64_t{down.inputs} * across.inputs; }
  constexpr std::int64_t output_plane() const { return std::int64_t{down.outputs} * across.outputs; }
  constexpr std::int64_t taps() const { return std::int64_t{down.taps} * across.taps; }
};

/// The weight is [group][filter][channel][tap down][tap across].
struct Convolution {
  Window window;
  std::int64_t groups = 1;
  /// Of one group.
  std::int64_t channels = 1;
  std::int64_t filters = 1;

  constexpr std::int64_t filter_values() const { return channels * window.taps(); }
};

struct Convolve {
  Convolution shape;
  Input x;
  const float* weight = nullptr;
  /// May be null.
  const float* bias = nullptr;
  Output y;
};

/// y = (x - mean) / sqrt(variance + epsilon) * weight + bias, channel by channel.
struct BatchNorm {
  Input x;
  /// The values of one channel of one sample.
  std::int64_t plane = 1;
  const float* weight = nullptr;
  const float* bias = nullptr;
  float epsilon = 0;
  /// The batch's own mean and variance are used if set, and the running ones if not.
  bool training = false;
  /// Each channel's mean, then each one's variance. Training moves them toward the batch's, unless null.
  float* running = nullptr;
  float momentum = 0.1F;
  /// Training keeps here each channel's mean, then each one's 1 / sqrt(variance + epsilon), unless null.
  float* statistics = nullptr;
  Output y;
};

enum class Pooling : std::uint8_t { max, average, average_with_padding };

/// How many values an average divides by, along one axis.
constexpr std::int32_t averaged_taps(const Axis& axis, std::int32_t output, Pooling pooling) {
  std::int32_t count = 0;
  for (std::int32_t tap = 0; tap < axis.taps; ++tap) {
    const std::int32_t input = axis.input_at(output, tap);
    count += pooling == Pooling::average ? axis.holds(input) : input < axis.inputs + axis.padding;
  }
  return count > 0 ? count : 1;
}

/// Where in its plane a window's first largest value lies, or -1 if all of it is padding. NaN is largest.
constexpr std::int32_t largest_in_window(const float* plane, const Window& window, std::int32_t row,
                                         std::int32_t column) {
  std::int32_t best = -1;
  for (std::int32_t down = 0; down < window.down.taps; ++down) {
    const std::int32_t y = window.down.input_at(row, down);
    for (std::int32_t across = 0; across < window.across.taps && window.down.holds(y); ++across) {
      const std::int32_t x = window.across.input_at(column, across);
      if (!window.across.holds(x)) continue;
      const std::int32_t at = y * window.across.inputs + x;
      if (best < 0 || plane[at] > plane[best] || plane[at] != plane[at]) best = at;
    }
  }
  return best;
}

struct Pool {
  Window window;
  Pooling pooling = Pooling::max;
  Input x;
  Output y;
};

}  // namespace spillcast::kernels
