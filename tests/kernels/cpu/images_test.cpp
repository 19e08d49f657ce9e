// Convolutions and pools against their definitions. tests/executor/training holds whole networks to PyTorch.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "kernels/cpu/primitives.hpp"
#include "kernels/cpu/processor.hpp"
#include "tests/kernels/convolutions.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// Small whole numbers, whose sums are exact in any order.
struct Images {
  Images(std::int64_t row_count, std::int64_t column_count, unsigned seed)
      : values(row_count * column_count), rows(row_count), columns(column_count) {
    std::minstd_rand random(seed);
    for (float& value : values) value = seed == 0 ? 0 : static_cast<float>(random() % 9) - 4;
  }
  Input in() const { return {values.data(), rows, columns, columns}; }
  Output out() { return {values.data(), rows, columns, columns}; }

  std::vector<float> values;
  std::int64_t rows;
  std::int64_t columns;
};

/// Calls `body(output, tap, input)` for each pair of places in their planes that a window joins.
template <class Body>
void for_pairs(const Window& window, const Body& body) {
  const auto& [down, across] = window;
  for (int output = 0; output < window.output_plane(); ++output) {
    for (int tap = 0; tap < window.taps(); ++tap) {
      const int y = output / across.outputs * down.step - down.padding + tap / across.taps * down.dilation;
      const int x =
          output % across.outputs * across.step - across.padding + tap % across.taps * across.dilation;
      if (y >= 0 && y < down.inputs && x >= 0 && x < across.inputs) body(output, tap, y * across.inputs + x);
    }
  }
}

struct Results {
  Images y;
  Images dx;
  Images dw;
};

void convolve_plainly(const Convolution& shape, const Images& x, const Images& weight, const Images& dy,
                      Results& sums) {
  const Window& window = shape.window;
  const std::int64_t filters = shape.groups * shape.filters;
  for_pairs(window, [&](int output, int tap, int input) {
    for (std::int64_t plane = 0; plane < x.rows * filters; ++plane) {
      const std::int64_t at_y = plane * window.output_plane() + output;
      std::int64_t at_x = plane / shape.filters * shape.channels * window.input_plane() + input;
      std::int64_t at_w = plane % filters * shape.filter_values() + tap;
      for (std::int64_t left = shape.channels; left > 0;
           --left, at_x += window.input_plane(), at_w += window.taps()) {
        sums.y.values[at_y] += x.values[at_x] * weight.values[at_w];
        sums.dx.values[at_x] += dy.values[at_y] * weight.values[at_w];
        sums.dw.values[at_w] += dy.values[at_y] * x.values[at_x];
      }
    }
  });
}

TEST(Convolutions, EqualTheirDefinitionWithAnyInstructionsAndThreads) {
  constexpr std::int64_t samples = 3;
  for (const Convolution& shape : tested_convolutions()) {
    const std::int64_t filters = shape.groups * shape.filters;
    const Images x(samples, shape.groups * shape.channels * shape.window.input_plane(), 1);
    const Images weight(filters, shape.filter_values(), 2);
    const Images dy(samples, filters * shape.window.output_plane(), 3);
    const auto filled = [&](unsigned seed) {
      return Results{{samples, dy.columns, seed}, {samples, x.columns, seed}, {filters, weight.columns, 4}};
    };
    Results expected = filled(0);
    convolve_plainly(shape, x, weight, dy, expected);
    int threads = 3;
    for (const Primitives* primitives : usable_primitives()) {
      SCOPED_TRACE(testing::Message() << primitives->name << ", " << shape.channels << " channels");
      Processor processor(threads--, *primitives);
      Results got = filled(5);
      processor.run(Convolve{shape, x.in(), weight.values.data(), nullptr, got.y.out()});
      processor.run(ConvolveInputGradient{shape, dy.in(), weight.values.data(), got.dx.out()});
      processor.run(ConvolveWeightGradient{shape, x.in(), dy.in(), {got.dw.values.data(), true}});
      EXPECT_EQ(got.y.values, expected.y.values);
      EXPECT_EQ(got.dx.values, expected.dx.values);
      EXPECT_EQ(got.dw.values, expected.dw.values);
    }
  }
}

TEST(Pools, SendTheGradientToTheFirstLargestValue) {
  for (const Convolution& shape : tested_convolutions()) {
    const Window& window = shape.window;
    const Images x(1, window.input_plane(), 1);
    const Images dy(1, window.output_plane(), 2);
    std::vector<int> best(dy.columns, -1);
    for_pairs(window, [&](int output, int, int input) {
      if (best[output] < 0 || x.values[input] > x.values[best[output]]) best[output] = input;
    });
    std::vector<float> largest(dy.columns, -HUGE_VALF);
    std::vector<float> sent(x.columns);
    for (std::size_t output = 0; output < best.size(); ++output) {
      if (best[output] < 0) continue;
      largest[output] = x.values[best[output]];
      sent[best[output]] += dy.values[output];
    }
    for (const Primitives* primitives : usable_primitives()) {
      Processor processor(1, *primitives);
      Images y(1, dy.columns, 3);
      Images dx(1, x.columns, 3);
      processor.run(Pool{window, Pooling::max, x.in(), y.out()});
      processor.run(PoolGradient{window, Pooling::max, x.in(), dy.in(), dx.out()});
      EXPECT_EQ(y.values, largest);
      EXPECT_EQ(dx.values, sent);
    }
  }
}

TEST(Pools, AverageWithOrWithoutThePaddingButNeverPastIt) {
  // The windows are [pad 2 4], [4 6 8] and [8 pad], the last of which rounding up added.
  const Window window{{}, {4, 3, 3, 2, 1, 1}};
  const std::vector<float> x{2, 4, 6, 8};
  std::vector<float> y(3);
  Processor processor(1);
  processor.run(Pool{window, Pooling::average, {x.data(), 1, 4, 4}, {y.data(), 1, 3, 3}});
  EXPECT_EQ(y, (std::vector<float>{3, 6, 8}));
  processor.run(Pool{window, Pooling::average_with_padding, {x.data(), 1, 4, 4}, {y.data(), 1, 3, 3}});
  EXPECT_EQ(y, (std::vector<float>{2, 6, 4}));
}

}  // namespace
}  // namespace spillcast::kernels::cpu
