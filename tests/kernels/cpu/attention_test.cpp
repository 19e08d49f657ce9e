#include <algorithm>
#include <cmath>

#include "kernels/cpu/primitives.hpp"
#include "kernels/cpu/processor.hpp"
#include "tests/kernels/cpu/fixtures.hpp"

namespace spillcast::kernels::cpu {
namespace {

struct Shape {
  Count sequences = 2;
  Count heads = 4;
  Count key_heads = 2;
  Count width = 10;
  Count slots = 0;
  Count past = 0;
  Count tokens = 1;
  Count window = 0;
  Precision precision = Precision::fp16;
};

class AttentionCase : Shape {
 public:
  explicit AttentionCase(const Shape& shape) : Shape(shape) {}

  void check(const Primitives& primitives) const {
    TestWeights cache = old_cache_;
    TestMatrix y(sequences * tokens, heads * width);
    Processor(3, primitives)
        .run(Attention{q_.in(), k_.in(), v_.in(), slots > 0 ? cache.data() : nullptr, precision, slots, past,
                       tokens, width, window, scale, y.out()});
    std::vector<double> head;
    EXPECT_TRUE(y.matches([&](Count row, Count column) {
      if (column % width == 0) head = expected_head(row, column / width);
      return head[column % width];
    }));
    // A stored value is within half a step of bf16, whose steps below 1 are at most 2^-8.
    for (Count position = std::max<Count>(0, past + tokens - slots); position < past + tokens; ++position) {
      for (Count sequence = 0; sequence < sequences; ++sequence) {
        for (Count column = 0; column < 2 * key_columns_; ++column) {
          ASSERT_NEAR(cache[cache_index(sequence, position, column)], key_value(sequence, position, column),
                      0x1p-9);
        }
      }
    }
  }

 private:
  static constexpr float scale = 0.4F;

  Count cache_index(Count sequence, Count position, Count column) const {
    return (position % slots * sequences + sequence) * 2 * key_columns_ + column;
  }

  /// A column of a position's k row followed by its v row.
  double key_value(Count sequence, Count position, Count column) const {
    if (position < past) return old_cache_[cache_index(sequence, position, column)];
    return (column < key_columns_ ? k_ : v_).at(sequence * tokens + position - past, column % key_columns_);
  }

  std::vector<double> expected_head(Count row, Count head) const {
    const Count own = past + row % tokens;
    const Count first_column = head / (heads / key_heads) * width;
    std::vector<double> sums(width);
    double total = 0;
    for (Count position = window > 0 ? std::max<Count>(0, own + 1 - window) : 0; position <= own;
         ++position) {
      double score = 0;
      for (Count i = 0; i < width; ++i) {
        score += q_.at(row, head * width + i) * key_value(row / tokens, position, first_column + i);
      }
      const double share = std::exp(score * scale);
      total += share;
      for (Count i = 0; i < width; ++i) {
        sums[i] += share * key_value(row / tokens, position, key_columns_ + first_column + i);
      }
    }
    for (double& sum : sums) sum /= total;
    return sums;
  }

  Count key_columns_ = key_heads * width;
  TestMatrix q_{sequences * tokens, heads* width, 6};
  TestMatrix k_{sequences * tokens, key_columns_};
  TestMatrix v_{sequences * tokens, key_columns_};
  TestWeights old_cache_{slots * sequences * 2 * key_columns_, precision};
};

void check(const Shape& shape) {
  const AttentionCase attention(shape);
  for (const Primitives* primitives : usable_primitives()) {
    SCOPED_TRACE(primitives->name);
    attention.check(*primitives);
  }
}

TEST(Attention, PrefillsWithAndWithoutACache) {
  check({.tokens = 1});
  check({.tokens = 5});
  check({.slots = 40, .tokens = 35});
}

TEST(Attention, ReadsAndExtendsTheCacheInEachPrecision) {
  for (const Precision precision : precisions) {
    check({.slots = 30, .past = 17, .tokens = 1, .precision = precision});
    check({.slots = 30, .past = 17, .tokens = 11, .precision = precision});
  }
}

TEST(Attention, SlidesAWindowRoundARing) {
  check({.slots = 6, .tokens = 15, .window = 6});
  check({.slots = 6, .past = 15, .tokens = 1, .window = 6});
  check({.slots = 6, .past = 15, .tokens = 10, .window = 6});
  check({.slots = 9, .past = 20, .tokens = 3, .window = 1});
}

TEST(Attention, JoinsSeveralBlocksOfQueriesAndKeys) {
  check({.sequences = 1, .heads = 1, .key_heads = 1, .width = 4, .tokens = 205});
  check({.sequences = 1, .heads = 1, .key_heads = 1, .width = 4, .tokens = 290, .window = 150});
  check({.sequences = 1, .heads = 2, .key_heads = 1, .slots = 410, .past = 401});
}

TEST(Attention, TakesManyHeadsLargeGroupsAndWideHeads) {
  check({.sequences = 1, .heads = 58, .key_heads = 29, .width = 3, .slots = 20, .past = 18});
  check({.sequences = 1, .heads = 19, .key_heads = 1, .slots = 8, .past = 5});
  check({.sequences = 1, .heads = 1, .key_heads = 1, .width = 264, .tokens = 9});
}

TEST(Attention, SurvivesScoresThatWouldOverflowExp) {
  // The second token scores 1e4 against the first and 2e4 against itself, so it takes its own value.
  const float q[] = {100, 100};
  const float k[] = {100, 200};
  const float v[] = {3, 7};
  TestMatrix y(2, 1);
  run_everywhere(Attention{.q = {q, 2, 1, 1},
                           .k = {k, 2, 1, 1},
                           .v = {v, 2, 1, 1},
                           .tokens = 2,
                           .head_columns = 1,
                           .y = y.out()},
                 [&] { EXPECT_TRUE(y.matches([&](Count row, Count) { return v[row]; })); });
}

}  // namespace
}  // namespace spillcast::kernels::cpu
