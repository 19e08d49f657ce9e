#include <cmath>

#include "tests/kernels/cuda/twins.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::kernels::cuda {
namespace {

struct Case {
  std::int64_t sequences = 1;
  std::int64_t tokens = 1;
  std::int64_t past = 0;
  std::int64_t key_heads = 1;
  std::int64_t group = 1;
  std::int64_t head_columns = 8;
  std::int64_t window = 0;
  /// No cache if 0.
  std::int64_t slots = 0;
  Precision precision = Precision::fp16;
  float query_scale = 4;

  Kernel operator()(Operands& o) const {
    const std::int64_t rows = sequences * tokens;
    const std::int64_t key_columns = key_heads * head_columns;
    return Attention{o.input(rows, group * key_columns, query_scale),
                     o.input(rows, key_columns),
                     o.input(rows, key_columns),
                     slots > 0 ? o.cache(slots * sequences * 2 * key_columns, precision) : nullptr,
                     precision,
                     slots,
                     past,
                     tokens,
                     head_columns,
                     window,
                     1 / std::sqrt(static_cast<float>(head_columns)),
                     o.output(rows, group * key_columns)};
  }
};

TEST_F(CudaKernels, AttentionOverAPrompt) {
  expect_twins(Case{});
  expect_twins(Case{.sequences = 2, .tokens = 5, .key_heads = 3, .slots = 9});
  expect_twins(Case{.tokens = 70, .key_heads = 2, .head_columns = 7});
  expect_twins(Case{.sequences = 2, .tokens = 35, .group = 3, .slots = 35});
}

TEST_F(CudaKernels, AttentionWithEveryHeadSizeAndQueryCount) {
  for (const std::int64_t head_columns : {1, 64, 80, 128, 130, 256}) {
    for (const std::int64_t group : {1, 7, 13}) {
      expect_twins(Layout::dense,
                   Case{.past = 40, .group = group, .head_columns = head_columns, .slots = 41});
    }
  }
}

TEST_F(CudaKernels, AttentionReadsAndExtendsEveryKindOfCache) {
  for (const Precision precision : precisions) {
    expect_twins(Case{.sequences = 3,
                      .tokens = 3,
                      .past = 37,
                      .key_heads = 2,
                      .group = 2,
                      .slots = 50,
                      .precision = precision});
  }
}

TEST_F(CudaKernels, AttentionInAWindowOverARing) {
  expect_twins(Case{.sequences = 2, .past = 100, .window = 40, .slots = 40});
  expect_twins(Case{.tokens = 45, .past = 29, .group = 2, .window = 12, .slots = 12});
  expect_twins(Case{.tokens = 9, .window = 1, .slots = 1});
}

TEST_F(CudaKernels, AttentionSplitsALongContext) {
  expect_twins(Case{.sequences = 2, .past = 700, .key_heads = 2, .group = 4, .slots = 800});
  // Early queries leave some splits with nothing to see.
  expect_twins(Layout::dense, Case{.tokens = 260, .head_columns = 4});
  expect_twins(Layout::dense, Case{.tokens = 20, .past = 1000, .window = 300, .slots = 300});
}

// The context allows 8 splits, but one takes 40 * 130 * 4 bytes, and 64 KiB hold three.
TEST_F(CudaKernels, AttentionSplitsNoFurtherThanTheWorkspaceAllows) {
  expect_twins(Layout::dense, Case{.past = 1030, .group = 40, .head_columns = 128, .slots = 1031});
}

// Scores reach several hundred, where exp overflows unless the largest is taken off first.
TEST_F(CudaKernels, AttentionWithLargeScores) {
  expect_twins(Case{.tokens = 2, .past = 300, .slots = 302, .query_scale = 512}, 1e-3F);
}

TEST_F(CudaKernels, AttentionRefusesAHeadThatIsTooWide) {
  EXPECT_THAT(error_of([&] { expect_twins(Case{.head_columns = 260}); }),
              HasSubstr("260 columns in an attention head"));
}

}  // namespace
}  // namespace spillcast::kernels::cuda
