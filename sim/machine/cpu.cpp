#include "sim/machine/cpu.hpp"

#include <algorithm>

#include "sim/machine/convolution_time.hpp"

namespace spillcast {
namespace {

// A roofline from the data sheet. The unpacking costs and the attention efficiency are estimates from
// instruction counts, not fits.

/// Waking the worker threads and meeting them at a barrier: a few cache-line round trips between cores.
constexpr double floor_s = 3e-6;
/// The share of the multiply-add peak that a tuned GEMM library sustains.
constexpr double gemm_efficiency = 0.75;
/// Attention's products are small, and a softmax stands between them.
constexpr double attention_efficiency = 0.4;
/// AMX does 1,024 16-bit operations a cycle on paper (Intel's optimisation manual). Loading its tiles holds a
/// whole GEMM to about a quarter of that, and it needs 16 rows to fill one.
constexpr double amx_flops_per_cycle = 256;
constexpr double amx_tile_rows = 16;
/// Vector instructions for each value of an elementwise operation, an exponential or a square root included.
constexpr double elementwise_instructions = 8;
/// The same for each value of a convolution's patches, which short unaligned runs bring and a GEMM then
/// packs.
constexpr double gathering_instructions = 16;

/// fp32 values that a core's two vector pipes take each cycle.
double lanes_per_cycle(Isa isa) {
  switch (isa) {
    case Isa::neon: return 2 * 4;
    case Isa::avx2: return 2 * 8;
    case Isa::avx512:
    case Isa::amx: return 2 * 16;
  }
  return 0;
}

double lanes_per_s(const Cpu& cpu) {
  return cpu.cores * cpu.clock_hz * lanes_per_cycle(cpu.isa) * cpu.vector_share;
}

/// Vector instructions that turn a stored weight into an operand.
double unpacking_instructions(Encoding encoding) {
  switch (encoding) {
    case Encoding::fp32:
    case Encoding::index: return 0;
    case Encoding::fp16:
    case Encoding::bf16: return 1;  // widen
    case Encoding::fp8:
    case Encoding::scaled: return 3;    // mask or shift, widen, scale
    case Encoding::codebook: return 8;  // and a table look-up and signs for each group
  }
  return 0;
}

double gemm_flops_per_s(const Cpu& cpu, const GemmShape& shape) {
  const double vector_rate = 2 * lanes_per_s(cpu) * gemm_efficiency;
  if (cpu.isa != Isa::amx || shape.weights == Encoding::fp32) return vector_rate;
  const double filled = std::min(1.0, shape.m / amx_tile_rows);
  return std::max(vector_rate, cpu.cores * cpu.clock_hz * amx_flops_per_cycle * filled);
}

/// Prefetchers overlap reads with arithmetic, so the slower of the two sets the time.
KernelTime roofline(const Cpu& cpu, double bytes, double flops, double arithmetic_s) {
  const double memory_s = bytes / cpu.read_bytes_per_s;
  return {.seconds = floor_s + std::max(memory_s, arithmetic_s),
          .floor_seconds = floor_s,
          .memory_seconds = memory_s >= arithmetic_s ? memory_s : 0,
          .bytes = bytes,
          .flops = flops};
}

/// The positions that tokens 1 to `tokens` see, in all.
double positions_seen(double tokens, double window) {
  const double growing = window > 0 ? std::min(tokens, window) : tokens;
  return growing * (growing + 1) / 2 + (tokens - growing) * window;
}

}  // namespace

KernelTime kernel_time(const Cpu& cpu, const GemmShape& shape) {
  const double weights = shape.batch * shape.n * shape.k;
  const double activations = shape.batch * shape.m * (shape.n + shape.k);
  const double flops = 2 * shape.m * weights;
  const double unpacking_s = weights * unpacking_instructions(shape.weights) / lanes_per_s(cpu);
  return roofline(cpu, (weights * shape.weight_bits + activations * shape.activation_bits) / 8, flops,
                  flops / gemm_flops_per_s(cpu, shape) + unpacking_s);
}

KernelTime kernel_time(const Cpu& cpu, const AttentionShape& shape) {
  const double batch = shape.batch;
  const double pairs = positions_seen(shape.kv_len, shape.window) -
                       positions_seen(std::max<std::int64_t>(shape.kv_len - shape.q_len, 0), shape.window);
  const double columns = shape.head_columns + shape.value_columns;
  const double flops = 2 * batch * shape.heads * pairs * columns;
  const double rows =
      shape.window > 0 ? std::min(shape.kv_len, shape.window + shape.q_len - 1) : shape.kv_len;
  const double cached = batch * shape.kv_heads * rows * (shape.head_columns + shape.cached_value_columns);
  const double activations = batch * shape.heads * shape.q_len * columns;
  return roofline(cpu, (cached * shape.kv_bits + activations * shape.activation_bits) / 8, flops,
                  flops / (2 * lanes_per_s(cpu) * attention_efficiency));
}

KernelTime kernel_time(const Cpu& cpu, const ConvolutionShape& shape) {
  const double patches =
      shape.flops() / 2 / static_cast<double>(shape.filters) * static_cast<double>(shape.groups);
  return roofline(cpu, shape.bytes(), shape.flops(),
                  shape.flops() / gemm_flops_per_s(cpu, shape.as_gemm()) +
                      patches * gathering_instructions / lanes_per_s(cpu));
}

KernelTime kernel_time(const Cpu& cpu, const ElementwiseShape& shape) {
  const double instructions = elementwise_instructions * shape.rows * shape.columns;
  return roofline(cpu, shape.bytes, instructions, instructions / lanes_per_s(cpu));
}

}  // namespace spillcast
