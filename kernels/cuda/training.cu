// The kernels of a CNN in which one thread makes one value: pools, ReLU's gradient and the optimizers.
#include <cmath>

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

__device__ float share_of(const Window& window, Pooling pooling, int line, int column) {
  return 1 / static_cast<float>(averaged_taps(window.down, line, pooling) *
                                averaged_taps(window.across, column, pooling));
}

struct PoolValues : Pool {
  __device__ void operator()(std::int64_t sample, std::int64_t index) const {
    const float* plane = x.row(sample) + index / window.output_plane() * window.input_plane();
    const auto line = static_cast<int>(index % window.output_plane()) / window.across.outputs;
    const auto column = static_cast<int>(index % window.across.outputs);
    if (pooling == Pooling::max) {
      const int best = largest_in_window(plane, window, line, column);
      y.row(sample)[index] = best < 0 ? -INFINITY : plane[best];
      return;
    }
    float sum = 0;
    for (int down = 0; down < window.down.taps; ++down) {
      const int row = window.down.input_at(line, down);
      for (int across = 0; across < window.across.taps && window.down.holds(row); ++across) {
        const int input = window.across.input_at(column, across);
        if (window.across.holds(input)) sum += plane[row * window.across.inputs + input];
      }
    }
    y.row(sample)[index] = sum * share_of(window, pooling, line, column);
  }
};

/// Each input collects from the windows that hold it, which needs no atomic sums.
struct PoolGradientValues : PoolGradient {
  __device__ void operator()(std::int64_t sample, std::int64_t index) const {
    const auto place = static_cast<int>(index % window.input_plane());
    const float* gradients = dy.row(sample) + index / window.input_plane() * window.output_plane();
    float sum = 0;
    for (int down = 0; down < window.down.taps; ++down) {
      const int line = window.down.output_at(place / window.across.inputs, down);
      for (int across = 0; across < window.across.taps && line >= 0; ++across) {
        const int column = window.across.output_at(place % window.across.inputs, across);
        if (column < 0) continue;
        const float gradient = gradients[line * window.across.outputs + column];
        if (pooling != Pooling::max) {
          sum += gradient * share_of(window, pooling, line, column);
        } else if (largest_in_window(x.row(sample) + (index - place), window, line, column) == place) {
          sum += gradient;
        }
      }
    }
    dx.row(sample)[index] = sum;
  }
};

struct ReluGradientRows : ReluGradient {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    const Pack<count> outputs = load<count>(y.row(row) + column);
    Pack<count> result = load<count>(dy.row(row) + column);
#pragma unroll
    for (int i = 0; i < count; ++i) result.at[i] = outputs.at[i] <= 0 ? 0 : result.at[i];
    store(dx.row(row) + column, result);
  }
};

struct UpdateValues : Update {
  __device__ void operator()(std::int64_t /*row*/, std::int64_t i) const {
    const float slope = gradient[i];
    float change = slope;
    if (first_moment) {
      change = first_moment[i] * first_decay + slope * (second_moment ? 1 - first_decay : 1);
      first_moment[i] = change;
    }
    if (second_moment) {
      second_moment[i] += (slope * slope - second_moment[i]) * second_gain;
      change /= sqrtf(second_moment[i]) * second_correction + epsilon;
    }
    weight[i] -= rate * change;
  }
};

}  // namespace

void enqueue(const Pool& kernel, const Queue& queue) {
  map_values("pool", PoolValues{kernel}, kernel.y.rows, kernel.y.columns, queue.stream);
}

void enqueue(const PoolGradient& kernel, const Queue& queue) {
  map_values("pool gradient", PoolGradientValues{kernel}, kernel.dx.rows, kernel.dx.columns, queue.stream);
}

void enqueue(const ReluGradient& kernel, const Queue& queue) {
  map("relu gradient", ReluGradientRows{kernel}, kernel.dx.rows, kernel.dx.columns,
      all_wide(kernel.y, kernel.dy, kernel.dx), queue.stream);
}

void enqueue(const Update& kernel, const Queue& queue) {
  map_values("update", UpdateValues{kernel}, 1, kernel.count, queue.stream);
}

}  // namespace spillcast::kernels::cuda
