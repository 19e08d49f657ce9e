#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "kernels/cpu/primitives.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/cpu/thread_pool.hpp"
#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t by) {
  return (count + by - 1) / by;
}

/// One of `parts` nearly equal parts of 0..count, cut at multiples of `unit`.
constexpr Range even_part(std::int64_t count, std::int64_t parts, std::int64_t index, std::int64_t unit = 1) {
  const std::int64_t units = divide_up(count, unit);
  return {units * index / parts * unit, std::min(count, units * (index + 1) / parts * unit)};
}

/// Attention holds the scores of this many queries against this many keys at a time.
constexpr std::int64_t block_queries = 72;
constexpr std::int64_t block_keys = packed_columns;

/// One thread's working memory.
struct alignas(64) Scratch {
  std::array<float, packed_columns * packed_depth> packed;
  std::array<float, block_queries * block_keys> scores;
};

/// The most depth slices of a product, and the most sums that each may hold.
constexpr std::int64_t most_slices = 16;
constexpr std::int64_t slice_sums = 16384;

/// What kernels work with.
struct Workshop {
  /// The scratch is zeroed here, so that no kernel's time includes its page faults.
  Workshop(int threads, const Primitives& primitives) : simd(primitives), scratch(threads), pool(threads) {}

  /// Calls `body(row)` for each row, sharing them out only if that saves more than it costs.
  template <class Body>
  void for_rows(std::int64_t rows, std::int64_t columns, const Body& body) {
    constexpr std::int64_t task_elements = 16384;
    const std::int64_t tasks = std::min(rows, std::max<std::int64_t>(1, rows * columns / task_elements));
    pool.for_each(tasks, [&](std::int64_t task, int) {
      const Range part = even_part(rows, tasks, task);
      for (std::int64_t row = part.begin; row < part.end; ++row) body(row);
    });
  }

  /// Adds a product of any size to its y, on the calling thread.
  void accumulate(const Product& product, int thread);

  const Primitives& simd;
  std::vector<Scratch> scratch;
  std::vector<float> sums_of_slices = std::vector<float>(most_slices * slice_sums);
  ThreadPool pool;
};

void compute(const Embed& kernel, Workshop& shop);
void compute(const AddPositions& kernel, Workshop& shop);
void compute(const Norm& kernel, Workshop& shop);
void compute(const Matmul& kernel, Workshop& shop);
void compute(const Rotary& kernel, Workshop& shop);
void compute(const Attention& kernel, Workshop& shop);
void compute(const Activate& kernel, Workshop& shop);
void compute(const Add& kernel, Workshop& shop);
void compute(const Route& kernel, Workshop& shop);
void compute(const ExpertMatmul& kernel, Workshop& shop);
void compute(const MixExperts& kernel, Workshop& shop);
void compute(const LastToken& kernel, Workshop& shop);
void compute(const Argmax& kernel, Workshop& shop);
void compute(const Assign& kernel, Workshop& shop);
void compute(const Convolve& kernel, Workshop& shop);
void compute(const BatchNorm& kernel, Workshop& shop);
void compute(const Pool& kernel, Workshop& shop);
void compute(const ConvolveInputGradient& kernel, Workshop& shop);
void compute(const ConvolveWeightGradient& kernel, Workshop& shop);
void compute(const MatmulWeightGradient& kernel, Workshop& shop);
void compute(const BiasGradient& kernel, Workshop& shop);
void compute(const BatchNormGradient& kernel, Workshop& shop);
void compute(const PoolGradient& kernel, Workshop& shop);
void compute(const ReluGradient& kernel, Workshop& shop);
void compute(const CrossEntropy& kernel, Workshop& shop);
void compute(const Update& kernel, Workshop& shop);

}  // namespace spillcast::kernels::cpu
