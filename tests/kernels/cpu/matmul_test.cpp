#include <array>
#include <set>

#include "tests/kernels/cpu/fixtures.hpp"

namespace spillcast::kernels::cpu {
namespace {

void check_matmul(Count rows, Count columns, Count depth, Precision precision, bool transposed) {
  SCOPED_TRACE(testing::Message() << rows << " x " << columns << " x " << depth << ", precision "
                                  << static_cast<int>(precision) << ", transposed " << transposed);
  const TestMatrix x(rows, depth);
  const TestWeights weight(columns * depth, precision);
  const TestWeights bias(columns, precision);
  const bool biased = rows % 2 == 1;
  TestMatrix y(rows, columns);
  const auto expected = [&](Count row, Count column) {
    double sum = biased ? bias[column] : 0;
    for (Count k = 0; k < depth; ++k) {
      sum += x.at(row, k) * weight[transposed ? k * columns + column : column * depth + k];
    }
    return sum;
  };
  run_everywhere(Matmul{x.in(), weight.weights(), biased ? bias.weights() : Weights{}, transposed, y.out()},
                 [&] { EXPECT_TRUE(y.matches(expected, 1e-4)); });
}

TEST(Matmul, MatchesTheDefinitionAtEveryTileHeight) {
  for (const Count rows : {1, 2, 3, 4, 5, 8, 9, 32, 33, 34, 35, 36, 37, 38}) {
    for (const Precision precision : precisions) {
      for (const bool transposed : {false, true}) check_matmul(rows, 19, 43, precision, transposed);
    }
  }
}

TEST(Matmul, MatchesTheDefinitionAcrossBlocks) {
  for (const bool transposed : {false, true}) {
    check_matmul(1, 1, 1, Precision::fp16, transposed);
    check_matmul(1, 211, 300, Precision::bf16, transposed);
    check_matmul(8, 2051, 3, Precision::fp32, transposed);
    check_matmul(33, 403, 5, Precision::fp16, transposed);
    check_matmul(34, 5, 531, Precision::bf16, transposed);
    check_matmul(771, 5, 6, Precision::fp32, transposed);
  }
}

void check_experts(Count rows, bool x_has_parts, bool gathered) {
  constexpr Count used = 2;
  constexpr Count expert_count = 7;
  constexpr Count inputs = 11;
  constexpr Count outputs = 5;
  // Every row chooses expert 4. Experts 0, 2 and 5 are never chosen.
  std::vector<std::int32_t> experts;
  for (Count row = 0; row < rows; ++row) {
    experts.push_back(std::array{6, 1, 3}[row % 3]);
    experts.insert(experts.end() - row % 2, 4);
  }
  const std::set<std::int32_t> named(experts.begin(), experts.end());
  const TestMatrix x(rows, x_has_parts ? used * inputs : inputs);
  const TestWeights weight((gathered ? std::ssize(named) : expert_count) * outputs * inputs, Precision::bf16);
  TestMatrix y(rows, used * outputs);
  const auto expected = [&](Count row, Count column) {
    const Count part = column / outputs;
    const std::int32_t expert = experts[row * used + part];
    const Count place = gathered ? std::distance(named.begin(), named.find(expert)) : expert;
    double sum = 0;
    for (Count k = 0; k < inputs; ++k) {
      sum += x.at(row, (x_has_parts ? part * inputs : 0) + k) *
             weight[(place * outputs + column % outputs) * inputs + k];
    }
    return sum;
  };
  run_everywhere(
      ExpertMatmul{x.in(), experts.data(), used, expert_count, weight.weights(), inputs, gathered, y.out()},
      [&] { EXPECT_TRUE(y.matches(expected)) << rows << " rows"; });
}

TEST(ExpertMatmul, UsesEachRowsOwnExperts) {
  for (const Count rows : {1, 13}) {
    for (const bool x_has_parts : {false, true}) {
      for (const bool gathered : {false, true}) check_experts(rows, x_has_parts, gathered);
    }
  }
}

TEST(ExpertMatmul, TakesMoreRowsForAnExpertThanOneTaskHolds) {
  check_experts(775, true, true);
}

TEST(MixExperts, WeighsThePartsByTheirShares) {
  constexpr Count used = 9;
  const TestMatrix x(3, used * 21);
  const TestMatrix shares(3, used);
  TestMatrix y(3, 21);
  const auto expected = [&](Count row, Count column) {
    double sum = 0;
    for (Count part = 0; part < used; ++part) sum += shares.at(row, part) * x.at(row, part * 21 + column);
    return sum;
  };
  run_everywhere(MixExperts{x.in(), shares.in(), y.out()}, [&] { EXPECT_TRUE(y.matches(expected)); });
}

}  // namespace
}  // namespace spillcast::kernels::cpu
