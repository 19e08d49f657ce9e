#include "tests/kernels/cuda/twins.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::kernels::cuda {
namespace {

struct Shape {
  std::int64_t rows;
  std::int64_t inputs;
  std::int64_t outputs;
};

Matmul matmul(Operands& o, Shape shape, Precision precision, bool transposed, float scale = 1) {
  return {o.input(shape.rows, shape.inputs, scale), o.weights(shape.inputs * shape.outputs, precision),
          transposed ? o.weights(shape.outputs, precision) : Weights{}, transposed,
          o.output(shape.rows, shape.outputs)};
}

TEST_F(CudaKernels, Matmul) {
  for (const Shape shape : {Shape{1, 1, 1}, {1, 64, 40}, {5, 67, 33}, {20, 24, 16}}) {
    for (const Precision precision : precisions) {
      for (const bool transposed : {false, true}) {
        expect_twins([&](Operands& o) { return matmul(o, shape, precision, transposed); });
      }
    }
  }
}

// 64 KiB of scratch memory hold 163 rows of 200 halves, which makes chunks of 128, 128 and 44.
TEST_F(CudaKernels, MatmulInChunks) {
  expect_twins([](Operands& o) { return matmul(o, {300, 200, 3}, Precision::bf16, true); });
}

// Rounding moves each of the 16 activations, at most 0.3, by at most 2^-11 of itself in fp16 and 2^-8 in
// bf16.
TEST_F(CudaKernels, MatmulRoundsActivationsToTheWeightsPrecision) {
  expect_twins(
      [](Operands& o) {
        return matmul(o, {3, 16, 8}, Precision::fp16, false, 0.3F);
      },
      16 * 0.3F / 2048);
  expect_twins(
      [](Operands& o) {
        return matmul(o, {3, 16, 8}, Precision::bf16, false, 0.3F);
      },
      16 * 0.3F / 256);
}

/// Of 11 experts, tokens choose among 1, 4, 7 and 10 only, unevenly.
ExpertMatmul expert_matmul(Operands& o, Shape shape, Precision precision, bool gathered, bool in_parts) {
  constexpr std::int64_t used = 2;
  constexpr std::int64_t experts = 11;
  std::vector<std::int32_t> chosen;
  // Expert 1 turns up in the first row alone, so a later chunk must still count its slot.
  for (int row = 0; row < shape.rows; ++row)
    chosen.insert(chosen.end(), {row % 3 == 0 ? 10 : 7, row == 0 ? 1 : 4});
  return {o.input(shape.rows, shape.inputs * (in_parts ? used : 1)),
          o.integers(chosen),
          used,
          experts,
          o.weights((gathered ? 4 : experts) * shape.outputs * shape.inputs, precision),
          shape.inputs,
          gathered,
          o.output(shape.rows, used * shape.outputs)};
}

TEST_F(CudaKernels, ExpertMatmulWithFewTokens) {
  for (const Shape shape : {Shape{1, 1, 1}, {1, 200, 9}, {7, 37, 5}}) {
    for (const Precision precision : precisions) {
      for (const bool flag : {false, true}) {
        expect_twins([&](Operands& o) { return expert_matmul(o, shape, precision, flag, !flag); });
      }
    }
  }
}

TEST_F(CudaKernels, ExpertMatmulWithManyTokens) {
  for (const Precision precision : precisions) {
    expect_twins([&](Operands& o) { return expert_matmul(o, {90, 20, 70}, precision, true, true); });
    expect_twins(Layout::dense, [&](Operands& o) {
      return expert_matmul(o, {131, 33, 3}, precision, false, false);
    });
  }
}

// 64 KiB of scratch memory hold 4,096 pairs.
TEST_F(CudaKernels, ExpertMatmulInChunks) {
  expect_twins(Layout::dense, [](Operands& o) {
    return expert_matmul(o, {2100, 4, 2}, Precision::fp16, true, false);
  });
}

TEST_F(CudaKernels, ExpertMatmulWithTheMostExperts) {
  expect_twins(Layout::dense, [](Operands& o) {
    return ExpertMatmul{o.input(5, 4),
                        o.indices(15, max_experts),
                        3,
                        max_experts,
                        o.weights(max_experts * 8, Precision::bf16),
                        4,
                        true,
                        o.output(5, 6)};
  });
  const ExpertMatmul too_many{.used = 1, .expert_count = max_experts + 1, .y = {.rows = 1}};
  EXPECT_THAT(error_of([&] { launcher_->run(too_many); }), HasSubstr("2049 experts are more than the 2048"));
}

}  // namespace
}  // namespace spillcast::kernels::cuda
