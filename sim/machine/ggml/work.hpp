#pragma once

#include <algorithm>
#include <cmath>

#include "sim/machine/kernel_shapes.hpp"

namespace spillcast::ggml {

/// Kernels that run one after another. On a CPU, a kernel is a stretch of work between two barriers.
struct Work {
  KernelTime time;
  double kernels = 0;
};

inline Work operator+(const Work& a, const Work& b) {
  return {a.time + b.time, a.kernels + b.kernels};
}

/// A product with one of the model's matrices, or with the experts that a pass uses.
struct Product : GemmShape {
  DataType type;
  bool routed = false;
  /// Of the whole pass, where `m` is one expert's.
  double tokens = 0;

  double values() const { return batch * static_cast<double>(n) * static_cast<double>(k); }
  double weight_bytes() const { return values() * weight_bits / 8; }
  double inputs() const { return batch * m * static_cast<double>(k); }
  double outputs() const { return batch * m * static_cast<double>(n); }
};

/// The time of work under two limits. Near the point where they cross, it meets both in turn.
inline double under_both(double a, double b) {
  return std::cbrt(a * a * a + b * b * b);
}

/// Whether the type has its rows interleaved for the CPU, as "q4_k_r4" has.
inline bool is_interleaved(const DataType& type) {
  return type.name.ends_with("_r4") || type.name.ends_with("_r8") || type.name.ends_with("_r16");
}

/// Types with a scale for each 16 values apply twice as many as the others, which slows their kernels by
/// this.
inline double scale_cost(const DataType& type) {
  return type.name.starts_with("q2_k") || type.name.starts_with("q3_k") || type.name.starts_with("q6_k")
             ? 1.25
             : 1;
}

/// Attention's sizes as counts of work.
struct AttentionCounts {
  /// With `skips_masked`, keys that a query cannot see cost nothing.
  AttentionCounts(const AttentionShape& shape, bool skips_masked) {
    const auto queries = static_cast<double>(shape.q_len);
    const auto all = static_cast<double>(shape.kv_len);
    const double window = shape.window > 0 ? static_cast<double>(shape.window) : all;
    const double keys = std::min(all, window + queries - 1);
    const double seen = skips_masked ? std::min(all - (queries - 1) / 2, window) : keys;
    const auto columns = static_cast<double>(shape.head_columns + shape.value_columns);
    scores = static_cast<double>(shape.batch * shape.heads) * queries * seen;
    products = scores * columns;
    cached = static_cast<double>(shape.batch * shape.kv_heads) * keys *
             static_cast<double>(shape.head_columns + shape.cached_value_columns);
    cache_bytes = cached * shape.kv_bits / 8;
    activation_bytes = 4 * static_cast<double>(shape.batch * shape.heads) * queries * columns;
  }

  double scores;
  /// Multiplications, each with its addition.
  double products;
  /// Values of the cache that are read.
  double cached;
  double cache_bytes;
  double activation_bytes;
};

}  // namespace spillcast::ggml
