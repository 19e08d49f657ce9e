#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

using Count = std::int64_t;

/// Outputs of one line that are worked on together, tap by tap, so that no comparison waits for the last.
constexpr std::int32_t run_length = 64;

/// Calls `body(line, first, count)` for runs of each line of outputs.
template <class Body>
void for_runs(const Window& window, const Body& body) {
  for (std::int32_t line = 0; line < window.down.outputs; ++line) {
    for (std::int32_t first = 0; first < window.across.outputs; first += run_length)
      body(line, first, std::min(run_length, window.across.outputs - first));
  }
}

/// Calls `body(begin, end, start)` for each tap: the run's outputs that find no padding there, and where the
/// input of its first output would lie.
template <class Body>
void for_tap_runs(const Window& window, std::int32_t line, std::int32_t first, std::int32_t count,
                  const Body& body) {
  const Axis across = window.across;
  for (std::int32_t down = 0; down < window.down.taps; ++down) {
    const std::int32_t y = window.down.input_at(line, down);
    for (std::int32_t tap = 0; tap < across.taps && window.down.holds(y); ++tap) {
      std::int32_t begin = 0;
      std::int32_t end = count;
      while (begin < end && !across.holds(across.input_at(first + begin, tap))) ++begin;
      while (begin < end && !across.holds(across.input_at(first + end - 1, tap))) --end;
      body(begin, end, y * across.inputs + across.input_at(first, tap));
    }
  }
}

/// Calls `body(index, input)` for each output of a run and each value in its window.
template <class Body>
void for_taps(const Window& window, std::int32_t line, std::int32_t first, std::int32_t count,
              const Body& body) {
  for_tap_runs(window, line, first, count, [&](std::int32_t begin, std::int32_t end, std::int32_t start) {
    for (std::int32_t index = begin; index < end; ++index) body(index, start + index * window.across.step);
  });
}

/// As `largest_in_window`, for a run.
struct Largest {
  Largest(const float* x, const Window& window, std::int32_t line, std::int32_t first, std::int32_t count,
          const Primitives& simd) {
    values.fill(-HUGE_VALF);
    places.fill(-1);
    const std::int32_t step = window.across.step;
    for_tap_runs(window, line, first, count, [&](std::int32_t begin, std::int32_t end, std::int32_t start) {
      simd.keep_larger(x, start + begin * step, step, end - begin, values.data() + begin,
                       places.data() + begin);
    });
  }

  std::array<float, run_length> values;
  std::array<std::int32_t, run_length> places;
};

float share_of(const Window& window, Pooling pooling, std::int32_t line, std::int32_t column) {
  return 1 / static_cast<float>(averaged_taps(window.down, line, pooling) *
                                averaged_taps(window.across, column, pooling));
}

/// Calls `body(sample, start of the input plane, start of the output plane)`.
template <class Body>
void for_planes(const Window& window, Count samples, Count output_columns, Workshop& shop, const Body& body) {
  const Count channels = output_columns / window.output_plane();
  shop.for_rows(samples * channels, window.input_plane(), [&](Count plane) {
    body(plane / channels, plane % channels * window.input_plane(), plane % channels * window.output_plane());
  });
}

}  // namespace

void compute(const Pool& kernel, Workshop& shop) {
  const Window& window = kernel.window;
  for_planes(window, kernel.y.rows, kernel.y.columns, shop, [&](Count sample, Count inputs, Count outputs) {
    const float* x = kernel.x.row(sample) + inputs;
    for_runs(window, [&](std::int32_t line, std::int32_t first, std::int32_t count) {
      float* y = kernel.y.row(sample) + outputs + Count{line} * window.across.outputs + first;
      if (kernel.pooling == Pooling::max) {
        std::copy_n(Largest(x, window, line, first, count, shop.simd).values.begin(), count, y);
        return;
      }
      std::fill_n(y, count, 0.0F);
      for_taps(window, line, first, count,
               [&](std::int32_t index, std::int32_t input) { y[index] += x[input]; });
      for (std::int32_t index = 0; index < count; ++index)
        y[index] *= share_of(window, kernel.pooling, line, first + index);
    });
  });
}

void compute(const PoolGradient& kernel, Workshop& shop) {
  const Window& window = kernel.window;
  for_planes(window, kernel.dy.rows, kernel.dy.columns, shop, [&](Count sample, Count inputs, Count outputs) {
    float* dx = kernel.dx.row(sample) + inputs;
    std::fill_n(dx, window.input_plane(), 0.0F);
    for_runs(window, [&](std::int32_t line, std::int32_t first, std::int32_t count) {
      const float* dy = kernel.dy.row(sample) + outputs + Count{line} * window.across.outputs + first;
      if (kernel.pooling == Pooling::max) {
        const Largest largest(kernel.x.row(sample) + inputs, window, line, first, count, shop.simd);
        for (std::int32_t index = 0; index < count; ++index) {
          if (largest.places[index] >= 0) dx[largest.places[index]] += dy[index];
        }
        return;
      }
      std::array<float, run_length> shares;
      for (std::int32_t index = 0; index < count; ++index)
        shares[index] = dy[index] * share_of(window, kernel.pooling, line, first + index);
      for_taps(window, line, first, count,
               [&](std::int32_t index, std::int32_t input) { dx[input] += shares[index]; });
    });
  });
}

}  // namespace spillcast::kernels::cpu
