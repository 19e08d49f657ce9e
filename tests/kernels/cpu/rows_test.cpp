#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "tests/kernels/cpu/fixtures.hpp"

namespace spillcast::kernels::cpu {
namespace {

using testing::ElementsAre;

void expect_result(const Kernel& kernel, const TestMatrix& y,
                   const std::function<double(Count, Count)>& expected) {
  run_everywhere(kernel, [&] { EXPECT_TRUE(y.matches(expected)); });
}

TEST(Embed, ScalesRowsByIdOrInOrder) {
  const std::int32_t ids[] = {4, 0, 4};
  for (const Precision precision : precisions) {
    const TestWeights table(5 * 21, precision);
    TestMatrix y(3, 21);
    expect_result(Embed{ids, table.weights(), 3, y.out()}, y,
                  [&](Count row, Count column) { return 3 * table[ids[row] * 21 + column]; });
    expect_result(Embed{nullptr, table.weights(), 1, y.out()}, y,
                  [&](Count row, Count column) { return table[row * 21 + column]; });
  }
}

TEST(AddPositions, RestartsWithEachSequence) {
  const TestWeights table(5 * 21, Precision::fp16);
  const TestMatrix x(6, 21);
  TestMatrix y(6, 21);
  expect_result(AddPositions{x.in(), table.weights(), 2, 3, y.out()}, y, [&](Count row, Count column) {
    return x.at(row, column) + table[(2 + row % 3) * 21 + column];
  });
}

TEST(Norm, NormalisesEachRunOfColumns) {
  constexpr Count width = 19;
  const TestMatrix x(3, 2 * width, 4);
  const TestWeights weight(width, Precision::bf16);
  const TestWeights bias(width, Precision::fp32);
  TestMatrix y(3, 2 * width);
  for (const bool centered : {false, true}) {
    const auto expected = [&](Count row, Count column) {
      double sum = 0;
      double squares = 0;
      for (Count i = 0; i < width; ++i) {
        const double value = x.at(row, column / width * width + i);
        sum += value;
        squares += value * value;
      }
      const double mean = centered ? sum / width : 0;
      const double normal = (x.at(row, column) - mean) / std::sqrt(squares / width - mean * mean + 0.25);
      return normal * weight[column % width] + (centered ? bias[column % width] : 0);
    };
    expect_result(Norm{x.in(), weight.weights(), centered ? bias.weights() : Weights{}, width, 0.25F,
                       centered, y.out()},
                  y, expected);
  }
}

TEST(Rotary, TurnsPairsAndCopiesTheRest) {
  constexpr Count width = 150;
  for (const Count pairs : {3, 75}) {
    std::vector<float> frequencies(pairs);
    for (Count i = 0; i < pairs; ++i) frequencies[i] = 1.0F / (i + 1);
    const TestMatrix q(4, 2 * width);
    const TestMatrix k(4, width);
    TestMatrix turned_q(4, 2 * width);
    TestMatrix turned_k(4, width);
    const auto turned = [&](const TestMatrix& x) {
      return [&](Count row, Count column) {
        const Count i = column % width;
        if (i >= 2 * pairs) return x.at(row, column);
        const double angle = (7.0 + static_cast<int>(row % 2)) * frequencies[i % pairs];
        const double partner = i < pairs ? -x.at(row, column + pairs) : x.at(row, column - pairs);
        return x.at(row, column) * std::cos(angle) + partner * std::sin(angle);
      };
    };
    run_everywhere(
        Rotary{q.in(), k.in(), frequencies.data(), width, 2 * pairs, 7, 2, turned_q.out(), turned_k.out()},
        [&] {
          EXPECT_TRUE(turned_q.matches(turned(q)));
          EXPECT_TRUE(turned_k.matches(turned(k)));
        });
  }
}

double activation(Function function, double x) {
  switch (function) {
    case Function::relu: return std::max(x, 0.0);
    case Function::gelu: return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case Function::gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case Function::silu: break;
  }
  return x / (1 + std::exp(-x));
}

TEST(Activate, MatchesEachFunctionFarIntoItsTails) {
  TestMatrix x(4, 67, 8);
  x.set_row(0, {0, 32, -32, 128, -128, -1e20F, 0x1p60F});
  const TestMatrix up(4, 67);
  TestMatrix y(4, 67);
  for (const Function function : {Function::relu, Function::gelu, Function::gelu_tanh, Function::silu}) {
    const auto plain = [&](Count row, Count column) { return activation(function, x.at(row, column)); };
    expect_result(Activate{x.in(), {}, function, y.out()}, y, plain);
    expect_result(Activate{x.in(), up.in(), function, y.out()}, y,
                  [&](Count row, Count column) { return plain(row, column) * up.at(row, column); });
  }
}

TEST(Add, CoversRowsSharedAmongThreads) {
  const TestMatrix a(35, 1001);
  const TestMatrix b(35, 1001);
  TestMatrix y(35, 1001);
  expect_result(Add{a.in(), b.in(), y.out()}, y,
                [&](Count row, Count column) { return a.at(row, column) + b.at(row, column); });
}

TEST(LastToken, PicksTheEndOfEachSequence) {
  const TestMatrix x(6, 5);
  TestMatrix y(2, 5);
  expect_result(LastToken{x.in(), y.out()}, y,
                [&](Count row, Count column) { return x.at(row == 0 ? 2 : 5, column); });
}

TEST(Route, PicksTheBestWithTiesToTheLowerNumber) {
  // The softmax of log(1, 2, 5, 2) is (0.1, 0.2, 0.5, 0.2).
  TestMatrix scores(1, 4);
  scores.set_row(0, {0, std::log(2.0F), std::log(5.0F), std::log(2.0F)});
  TestMatrix shares(1, 2);
  std::int32_t experts[2] = {};
  for (const bool normalize : {false, true}) {
    expect_result(Route{scores.in(), normalize, experts, shares.out()}, shares,
                  [&](Count, Count j) { return (j == 0 ? 0.5 : 0.2) / (normalize ? 0.7 : 1); });
    EXPECT_THAT(experts, ElementsAre(2, 1));
  }
}

TEST(Route, NamesDistinctRealExpertsWhateverTheScores) {
  TestMatrix scores(2, 4);
  scores.set_row(0, {NAN, NAN, NAN, NAN});
  scores.set_row(1, {NAN, -HUGE_VALF, 1, HUGE_VALF});
  TestMatrix shares(2, 3);
  std::int32_t experts[6] = {};
  run_everywhere(Route{scores.in(), true, experts, shares.out()},
                 [&] { EXPECT_THAT(experts, ElementsAre(0, 1, 2, 3, 2, 0)); });
}

TEST(Argmax, TakesTheFirstLargestAndIgnoresNan) {
  TestMatrix x(5, 37);
  x.out().row(0)[36] = 2;
  x.out().row(1)[9] = x.out().row(1)[18] = 2;
  x.set_row(2, {NAN, 2, NAN, 3, NAN});
  x.set_row(3, std::vector<float>(37, NAN));
  x.set_row(4, std::vector<float>(37, -HUGE_VALF));
  std::int32_t ids[5] = {};
  run_everywhere(Argmax{x.in(), ids}, [&] { EXPECT_THAT(ids, ElementsAre(36, 9, 3, 0, 0)); });
}

}  // namespace
}  // namespace spillcast::kernels::cpu
