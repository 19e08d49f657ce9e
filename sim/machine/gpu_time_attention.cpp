#include <cmath>

#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

constexpr double tile_rows = 128;
constexpr double tile_keys = 128;

/// The keys that a query sees, on average: the causal triangle, cut off by the window.
double mean_keys_seen(double queries, double keys, double window) {
  const double first = keys - queries + 1;
  const double growing = std::clamp(window - first + 1, 0.0, queries);
  return (growing * (first + (growing - 1) / 2) + (queries - growing) * window) / queries;
}

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const AttentionShape& shape, const KernelConstants& constants) {
  if (shape.batch <= 0 || shape.heads <= 0 || shape.kv_heads <= 0 || shape.q_len <= 0) return {};
  const GpuLimits limits(gpu, constants);
  const double batch = shape.batch;
  const double queries = shape.q_len;
  const double keys = std::max(shape.kv_len, shape.q_len);
  const double window = shape.window > 0 ? std::min<double>(shape.window, keys) : keys;
  const double seen = mean_keys_seen(queries, keys, window);
  const double columns = shape.head_columns + shape.value_columns;
  const double key_bytes = (shape.head_columns + shape.cached_value_columns) * shape.kv_bits / 8;

  KernelWork work{.floor_seconds = constants.attention_floor_seconds};
  work.flops = 2 * batch * shape.heads * queries * seen * columns;
  work.dram_bytes = batch * (shape.kv_heads * std::min(keys, window + queries - 1) * key_bytes +
                             shape.heads * queries * columns * shape.activation_bits / 8);

  const Arithmetic arithmetic = shape.kv_bits > 16 ? limits.fp32() : limits.sixteen_bit();
  const bool decode = shape.q_len == 1;
  const double group = static_cast<double>(shape.heads) / shape.kv_heads;
  const double packed = decode ? group : queries;
  const double tiles = std::ceil(packed / tile_rows);
  const double least_rows = arithmetic.tensor_cores ? (decode ? constants.decode_tile_rows : 64) : 1;
  const double rows = std::max(least_rows, packed / tiles);
  const double blocks = batch * (decode ? shape.kv_heads : shape.heads) * tiles;
  const double multiply =
      rows * (2 * columns * gpu.sms / (arithmetic.flops_per_s * constants.attention_tensor_share) +
              constants.softmax_clocks / gpu.boost_clock_hz);
  const double per_key =
      limits.overlapped(multiply, key_bytes / (constants.sm_bytes_per_clock * gpu.boost_clock_hz));
  const double ends =
      (decode ? constants.decode_tile_clocks : constants.attention_tile_clocks) / gpu.boost_clock_hz;
  const double total = blocks / gpu.sms * ((seen + tile_keys / 2) * per_key + ends);
  const double longest =
      std::min(window, decode ? constants.split_keys : constants.prefill_split_keys) * per_key;
  work.sm_seconds = limits.overlapped(total, longest);
  return limits.time_of(work, arithmetic);
}

}  // namespace spillcast
