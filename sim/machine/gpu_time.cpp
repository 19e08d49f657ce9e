#include "sim/machine/gpu_time.hpp"

#include <algorithm>

namespace spillcast {
namespace {

constexpr double floor_seconds = 3e-6;
constexpr double bandwidth_share = 0.88;

KernelTime roofline(const Gpu& gpu, double bytes, double flops, double flops_per_s) {
  const double memory = bytes / (bandwidth_share * gpu.memory_bytes_per_s);
  return {floor_seconds + std::max(memory, flops / flops_per_s), floor_seconds, memory, bytes, flops};
}

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const GemmShape& shape) {
  const double bits =
      shape.weight_bits * shape.n * shape.k + shape.activation_bits * shape.m * (shape.n + shape.k);
  const double peak = shape.activation_bits > 16 ? gpu.fp32_flops : gpu.fp16_flops;
  return roofline(gpu, shape.batch * bits / 8, 2 * shape.batch * shape.m * shape.n * shape.k, 0.75 * peak);
}

KernelTime kernel_time(const Gpu& gpu, const AttentionShape& shape) {
  const double seen =
      shape.window > 0 ? std::min(shape.kv_len, shape.window + shape.q_len - 1) : shape.kv_len;
  const double bytes = shape.batch * shape.kv_heads * seen *
                       (shape.head_columns + shape.cached_value_columns) * shape.kv_bits / 8;
  const double pairs = shape.q_len * (seen - (shape.q_len - 1) / 2.0);
  const double flops = 2 * pairs * shape.batch * shape.heads * (shape.head_columns + shape.value_columns);
  return roofline(gpu, bytes, flops, 0.55 * gpu.fp16_flops);
}

KernelTime kernel_time(const Gpu& gpu, const ElementwiseShape& shape) {
  return roofline(gpu, shape.bytes, 0, gpu.fp32_flops);
}

}  // namespace spillcast
