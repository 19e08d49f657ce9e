#include <cmath>

#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

/// A tile takes keys in blocks, of which the last, on the diagonal, is on average half masked.
constexpr double block_keys = 128;
constexpr double masked_keys = block_keys / 2;

/// What one tensor-core instruction computes, however few queries share the keys.
constexpr double instruction_rows = 16;

/// FlashAttention: each SM takes a tile of queries past all the keys that they see. Nothing is rounded to
/// whole blocks of keys, so that the time is continuous in the sequence's length.
class Attention {
 public:
  Attention(const Gpu& gpu, const AttentionShape& shape, const KernelConstants& constants)
      : gpu_(gpu), shape_(shape), constants_(constants), limits_(gpu, constants) {}

  KernelTime time() const {
    const double flops = 2 * batch_ * heads_ * queries_ * seen_ * columns_;
    const double floor =
        constants_.attention_floor_seconds + constants_.attention_floor_clocks * limits_.seconds_per_clock();
    return limits_.time_of(limits_.demand(dram_bytes(), flops, arithmetic_),
                           std::min(sm_seconds(64), sm_seconds(128)), floor);
  }

 private:
  /// By one query, on average: the causal triangle, cut off by the window.
  double keys_seen() const {
    const double by_first = keys_ - queries_ + 1;
    const double growing = std::clamp(window_ - by_first + 1, 0.0, queries_);
    return (growing * (by_first + (growing - 1) / 2) + (queries_ - growing) * window_) / queries_;
  }

  double dram_bytes() const {
    const double cached = std::min(keys_, window_ + queries_ - 1) + constants_.append_passes * queries_;
    return batch_ *
           (kv_heads_ * cached * key_bytes_ + heads_ * queries_ * columns_ * shape_.activation_bits / 8);
  }

  double sm_seconds(double tile_rows) const {
    // The heads that share keys are packed into one tile, so that those are loaded once.
    const double packed_rows = queries_ * heads_ / kv_heads_;
    const double tiles = std::ceil(packed_rows / tile_rows);
    const double filled = packed_rows / tiles;
    const double rows = arithmetic_.tensor_cores ? std::max(filled, instruction_rows) : filled;

    const double clock = limits_.seconds_per_clock();
    const double multiply = 2 * columns_ * gpu_.sms / (arithmetic_.flops_per_s * constants_.attention_share);
    const double per_key = limits_.overlapped(rows * (multiply + constants_.softmax_clocks * clock),
                                              key_bytes_ * limits_.load_seconds_per_byte());
    const double ends = limits_.stall_seconds(constants_.attention_tile_clocks +
                                              filled * columns_ * constants_.attention_end_clocks);
    const double tiles_per_sm = batch_ * kv_heads_ * tiles / gpu_.sms;
    const double split_seconds =
        shape_.q_len == 1 ? constants_.decode_split_clocks * clock : constants_.prefill_split_keys * per_key;
    // The floor already holds a first block of keys.
    const double longest_piece = std::clamp((window_ - block_keys) * per_key, 0.0, split_seconds);
    return limits_.overlapped(tiles_per_sm * ((seen_ + masked_keys) * per_key + ends), longest_piece);
  }

  const Gpu& gpu_;
  const AttentionShape& shape_;
  const KernelConstants& constants_;
  GpuLimits limits_;
  Arithmetic arithmetic_ = shape_.kv_bits > 16 ? limits_.fp32() : limits_.sixteen_bit();
  double batch_ = static_cast<double>(shape_.batch);
  double heads_ = static_cast<double>(shape_.heads);
  double kv_heads_ = static_cast<double>(shape_.kv_heads);
  double queries_ = static_cast<double>(shape_.q_len);
  double keys_ = std::max(static_cast<double>(shape_.kv_len), queries_);
  double window_ = shape_.window > 0 ? std::min(static_cast<double>(shape_.window), keys_) : keys_;
  double seen_ = keys_seen();
  double columns_ = static_cast<double>(shape_.head_columns + shape_.value_columns);
  /// One position of one head in the cache.
  double key_bytes_ =
      static_cast<double>(shape_.head_columns + shape_.cached_value_columns) * shape_.kv_bits / 8;
};

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const AttentionShape& shape, const KernelConstants& constants) {
  if (shape.batch <= 0 || shape.heads <= 0 || shape.kv_heads <= 0 || shape.q_len <= 0) return {};
  return Attention(gpu, shape, constants).time();
}

}  // namespace spillcast
