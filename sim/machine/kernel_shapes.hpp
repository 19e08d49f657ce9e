#pragma once

#include <cstdint>

#include "sim/model/data_type.hpp"

namespace spillcast {

/// `batch` products of (m x k) by (k x n), each with a matrix of its own. m is tokens.
struct GemmShape {
  double batch = 1;  // an expected number of experts need not be whole
  double m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Encoding weights = Encoding::fp16;
  double weight_bits = 16;
  double activation_bits = 16;

  bool operator==(const GemmShape&) const = default;
};

/// Fused causal attention. `kv_len` includes the `q_len` new tokens.
struct AttentionShape {
  std::int64_t batch = 1;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_columns = 0;
  /// 0 where the values are part of the key row, as in latent attention's cache.
  std::int64_t cached_value_columns = 0;
  std::int64_t value_columns = 0;
  std::int64_t q_len = 0;
  std::int64_t kv_len = 0;
  /// A token sees at most this many positions, or all if 0.
  std::int64_t window = 0;
  double kv_bits = 16;
  double activation_bits = 16;

  bool operator==(const AttentionShape&) const = default;
};

/// Work that passes over memory and does little arithmetic.
struct ElementwiseShape {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Read and written, in all.
  double bytes = 0;
  /// A norm or a softmax, which reduces each row before it writes.
  bool reduces = false;

  bool operator==(const ElementwiseShape&) const = default;
};

/// A kernel running alone, without the host's cost of launching it.
struct KernelTime {
  double seconds = 0;
  /// The parts of `seconds` that are its fixed floor and that are spent waiting for memory. The rest is
  /// arithmetic.
  double floor_seconds = 0;
  double memory_seconds = 0;
  /// Moved to or from the processor's DRAM.
  double bytes = 0;
  double flops = 0;
};

inline KernelTime operator+(const KernelTime& a, const KernelTime& b) {
  return {a.seconds + b.seconds, a.floor_seconds + b.floor_seconds, a.memory_seconds + b.memory_seconds,
          a.bytes + b.bytes, a.flops + b.flops};
}

}  // namespace spillcast
