// The probes of the kernels that run and train a CNN.
#include <array>

#include "executor/probes/kernel_probes.hpp"
#include "sim/machine/network_points.hpp"

namespace spillcast {
namespace {

using namespace kernels;
using Kind = OperationKind;

/// A large kernel is timed once a round and on cold data, as a step meets it. A small one is repeated.
constexpr double small_probe_seconds = 0.001;

struct Layer {
  std::int32_t channels;
  std::int32_t filters;
  std::int32_t side;
  std::int32_t taps;
  std::int32_t step;
  std::int32_t groups = 1;
};

/// As in most CNNs, an image's side halves where its channels double. Each of the profile's tables gets one
/// layer for each number of filters.
constexpr auto layers = std::to_array<Layer>({
    {16, 16, 56, 3, 1},     {32, 32, 56, 3, 1},    {64, 64, 56, 3, 1},  {128, 128, 28, 3, 1},
    {256, 256, 14, 3, 1},   {512, 512, 7, 3, 1},   {16, 32, 56, 3, 2},  {64, 128, 56, 3, 2},
    {128, 256, 28, 3, 2},   {256, 512, 14, 3, 2},  {16, 32, 56, 1, 1},  {256, 64, 56, 1, 1},
    {64, 256, 56, 1, 1},    {1024, 512, 14, 1, 1}, {64, 128, 56, 1, 2}, {256, 512, 14, 1, 2},
    {32, 32, 56, 3, 1, 32}, {2, 16, 28, 3, 1},     {3, 64, 112, 3, 1},  {32, 32, 56, 3, 2, 32},
    {3, 64, 224, 7, 2},
});

Window window_of(std::int32_t side, std::int32_t taps, std::int32_t step) {
  const Axis axis{side, side / step, taps, step, step == taps ? 0 : taps / 2};
  return {axis, axis};
}

}  // namespace

Input KernelProbes::cold_input(std::int64_t rows, std::int64_t columns) {
  // A small tensor is still in a cache when the next kernel reads it.
  if (4 * rows * columns < mib) return input(rows, columns);
  return {reinterpret_cast<const float*>(cold(4 * rows * columns)), rows, columns, columns};
}

void KernelProbes::add_convolutions(std::vector<Probe>& probes, std::int64_t samples, double seconds) {
  for (const Layer& layer : layers) {
    const Convolution shape{window_of(layer.side, layer.taps, layer.step), layer.groups,
                            layer.channels / layer.groups, layer.filters / layer.groups};
    const std::int64_t inputs = layer.channels * shape.window.input_plane();
    const std::int64_t outputs = layer.filters * shape.window.output_plane();
    const auto weight = [=, this] { return cold_input(layer.filters, shape.filter_values()).data; };
    const auto add = [&](ConvolutionPass pass, const auto& kernel) {
      const std::int64_t side = layer.side / layer.step;
      probes.push_back({point_of({pass, samples, layer.channels, layer.side, layer.side, layer.filters,
                                  layer.taps, layer.taps, side, side, layer.step, 1, layer.groups}),
                        [kernel]() -> Task { return Compute{kernel()}; }, seconds});
    };
    add(ConvolutionPass::forward, [=, this] {
      return Convolve{shape, cold_input(samples, inputs), weight(), nullptr, output(samples, outputs)};
    });
    add(ConvolutionPass::weight_gradient, [=, this] {
      return ConvolveWeightGradient{
          shape, cold_input(samples, inputs), cold_input(samples, outputs), {output(1, 1).data}};
    });
    // An image needs no gradient.
    if (layer.channels <= 3) continue;
    add(ConvolutionPass::input_gradient, [=, this] {
      return ConvolveInputGradient{shape, cold_input(samples, outputs), weight(), output(samples, inputs)};
    });
  }
}

void KernelProbes::add_passes(std::vector<Probe>& probes, std::int64_t samples, double seconds) {
  const auto add = [&](KernelPoint point, const auto& kernel) {
    probes.push_back({std::move(point), [kernel]() -> Task { return Compute{kernel()}; }, seconds});
  };
  const auto point = [](Kind kind, Duty duty, std::int64_t values, std::int64_t pieces) {
    return network_point(kind, duty, static_cast<double>(values), static_cast<double>(pieces));
  };
  const float* ones = input(1, 1).data;
  float* spare = output(1, 1, 1).data + 3 * mib;
  for (const auto& image : {std::pair{4, 512}, {14, 256}, {112, 64}}) {
    const std::int64_t plane = std::int64_t{image.first} * image.first;
    const std::int64_t columns = plane * image.second;
    const std::int64_t planes = samples * image.second;
    const auto x = [=, this] { return cold_input(samples, columns); };
    const Output y = output(samples, columns);
    add(point(Kind::batch_norm, Duty::forward, plane, planes),
        [=] { return BatchNorm{x(), plane, ones, ones, 1, true, nullptr, 0, spare, y}; });
    add(point(Kind::batch_norm, Duty::backward, plane, planes),
        [=] { return BatchNormGradient{x(), x(), plane, ones, ones, {spare}, {spare + kib}, y}; });
    const Window window = window_of(image.first, image.first > 14 ? 3 : 2, 2);
    const Output pooled = output(samples, columns / 4);
    const std::int64_t taps = window.taps() * window.output_plane();
    for (const Kind kind : {Kind::max_pool, Kind::average_pool}) {
      const Pooling pooling = kind == Kind::max_pool ? Pooling::max : Pooling::average;
      add(point(kind, Duty::forward, taps, planes), [=] { return Pool{window, pooling, x(), pooled}; });
      add(point(kind, Duty::backward, taps, planes), [=, this] {
        return PoolGradient{window, pooling, x(), cold_input(samples, columns / 4), y};
      });
    }
    if (image.first == 14) continue;
    const std::int64_t values = samples * columns;
    add(point(Kind::activate, Duty::forward, 1, values), [=] {
      return Activate{x(), {}, Function::relu, y};
    });
    add(point(Kind::activate, Duty::backward, 1, values), [=] { return ReluGradient{x(), x(), y}; });
    add(point(Kind::add, Duty::forward, 1, values), [=] { return Add{x(), x(), y}; });
    add(point(Kind::concat, Duty::forward, 1, values), [=] { return Assign{x(), y}; });
    // These settings leave the pool's values as they are.
    const auto state = [=, this] { return reinterpret_cast<float*>(cold(4 * values)); };
    for (const int states : {0, 1, 2}) {
      add(update_point(states, static_cast<double>(values)), [=] {
        return Update{
            values, state(), state(), states > 0 ? state() : nullptr, states > 1 ? state() : nullptr,
            0,      0,       0};
      });
    }
  }
  for (const std::int64_t side : {64, 1024}) {
    const std::int64_t rows = samples * samples;
    add(point(Kind::matmul, Duty::weight_gradient, rows, side * side), [=, this] {
      return MatmulWeightGradient{input(rows, side), input(rows, side, 1), {output(1, 1).data}};
    });
    add(point(Kind::cross_entropy, Duty::forward, side, rows), [=, this] {
      return CrossEntropy{input(rows, side), labels_, 1, spare, output(rows, side)};
    });
  }
}

void KernelProbes::add_networks(std::vector<Probe>& probes) {
  for (const auto& [samples, seconds] : {std::pair{1, small_probe_seconds}, {most_samples, 0.0}}) {
    add_convolutions(probes, samples, seconds);
    add_passes(probes, samples, seconds);
  }
}

}  // namespace spillcast
