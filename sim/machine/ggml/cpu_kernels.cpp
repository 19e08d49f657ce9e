#include "sim/machine/ggml/cpu_kernels.hpp"

namespace spillcast::ggml {
namespace {

/// Four 128-bit pipes with dot products, or two in a smaller core, against AVX2.
constexpr double neon_gain = 0.8;
/// A core's misses take half as long again where half of them go to the other socket.
constexpr double remote_core_share = 0.65;
/// With pages and threads placed, a further socket adds about this much: matrices are not split by node.
constexpr double further_socket_share = 0.5;
/// One thread's pass through the graph's dispatch, as a share of one level of a barrier.
constexpr double dispatch_levels = 0.3;
/// An elementwise kernel's time for each byte, between the core and its caches.
constexpr double clocks_per_byte = 0.08;
/// The tokens that a register tile holds, for which a block of weights is unpacked once.
constexpr double tile_rows = 8;
constexpr double interleaving_rows = 32;
/// Vector instructions for each product in tinyBLAS's AVX2 tiles (sgemm.cpp). Its 4 x 2 tile of q8_0 takes 58
/// for 256 products, and its 4 x 3 tile of fp16 takes 12 multiply-adds and 7 conversions for 96.
constexpr double fp16_tile_cost = (19.0 / 96) / (58.0 / 256);
/// The scale, mask, exponential and sum of one score.
constexpr double clocks_per_score = 2.5;
/// Attention's products are small, and in floating point.
constexpr double tiled_attention_share = 0.6;
/// Multiplications a clock where flash attention takes one key at a time, and rescales its sum for each.
constexpr double untiled_attention_rate = 3;
/// The elementwise work of a pass stays in cache below about this size for each core.
constexpr double cache_bytes_per_core = 2 << 20;

double gain_of(const Cpu& cpu, const EngineConstants& constants) {
  if (cpu.isa == Isa::avx2) return cpu.vector_share;
  if (cpu.isa == Isa::neon) return neon_gain * std::min(cpu.vector_share, 1.0);
  // The gain is from the dot-product instructions and the 32 registers, so 256-bit pipes have it too.
  return constants.ggml_avx512_gain;
}

double dram_rate(const Cpu& cpu, const EngineConstants& constants, bool numa) {
  double rate = std::max(cpu.fabric_bytes_per_s, cpu.read_bytes_per_s);
  if (cpu.channel_bytes_per_s > 0) rate = std::min(rate, constants.ggml_ram_share * cpu.channel_bytes_per_s);
  return rate / cpu.sockets * (1 + (numa ? further_socket_share * (cpu.sockets - 1) : 0));
}

bool has_sgemm_kernel(const DataType& type) {
  return type.is_plain() || type.name == "q8_0" || type.name == "q4_0" || type.name == "q5_0" ||
         type.name == "iq4_nl";
}

}  // namespace

CpuKernels::CpuKernels(const Cpu& cpu, int threads, const EngineConstants& constants,
                       const Settings& settings)
    : cpu_(cpu),
      constants_(constants),
      settings_(settings),
      threads_(threads > 0 ? threads : cpu.cores),
      dram_bytes_per_s_(dram_rate(cpu, constants, settings.numa)),
      // The misses that a core can have outstanding limit its reads as they do its copies.
      core_bytes_per_s_(constants.ggml_core_read_factor * cpu.memcpy_bytes_per_s *
                        (cpu.sockets > 1 && !settings.numa ? remote_core_share : 1)),
      clocks_per_s_(cpu.clock_hz * gain_of(cpu, constants)),
      tile_rate_(settings.build.is_ik() ? constants.ik_tile_products_per_clock
                                        : constants.ggml_tile_products_per_clock) {}

// A core that waits for its loads does no arithmetic, so the two add. The DRAM limits all cores together.
Work CpuKernels::run(double kernels, double dram_bytes, double clocks, double flops) const {
  const double cores = std::min<double>(threads_, cpu_.cores);
  const double floor = kernels * constants_.ggml_barrier_s * (dispatch_levels + std::log2(threads_));
  const double arithmetic = clocks / clocks_per_s_ / cores;
  const double loading = dram_bytes / core_bytes_per_s_ / cores;
  const double dram = dram_bytes / dram_bytes_per_s_;
  const double busy = under_both(dram, loading + arithmetic);
  const double arithmetic_share =
      busy > 0 ? std::pow((loading + arithmetic) / busy, 2) * arithmetic / busy : 0;
  return {{floor + busy, floor, (1 - arithmetic_share) * busy, dram_bytes, flops}, kernels};
}

Work CpuKernels::passes(double kernels, double bytes) const {
  const double each = bytes / std::max(kernels, 1.0);
  const double missed = each / (each + cache_bytes_per_core * std::min<double>(threads_, cpu_.cores));
  return run(kernels, bytes * missed, bytes * clocks_per_byte, 0);
}

/// How many tokens share the unpacking of a weight. With 1, each takes a dot product of its own.
double CpuKernels::rows_per_unpacking(const Product& product) const {
  if (is_interleaved(product.type)) return interleaving_rows;
  if (settings_.build.is_ik()) return has(feature::interleaves_on_the_fly) ? interleaving_rows : tile_rows;
  if (product.routed || !has(feature::tiled_cpu_kernels)) return 1;
  return has_sgemm_kernel(product.type) ? tile_rows : 1;
}

bool CpuKernels::uses_amx(const Product& product) const {
  return cpu_.isa == Isa::amx && has(feature::amx) && !product.routed &&
         product.type.encoding == Encoding::scaled;
}

Work CpuKernels::product(const Product& product) const {
  const bool codebook = product.type.encoding == Encoding::codebook;
  // Mainline's dot products are written for AVX2, and gain nothing from wider registers.
  const double narrow = settings_.build.is_ik() || cpu_.isa == Isa::avx2 || cpu_.isa == Isa::neon
                            ? 1
                            : clocks_per_s_ / cpu_.clock_hz;
  const double dot = narrow * (codebook ? constants_.ggml_cpu_codebook_factor : scale_cost(product.type)) /
                     constants_.ggml_dot_products_per_clock;
  const double multiply = std::min(dot, 1 / tile_rate_);
  const double unpackings = std::max(1.0, product.m / rows_per_unpacking(product));
  double clocks = product.values() * (product.m * multiply + unpackings * (dot - multiply));
  const bool fp16_tiles = cpu_.isa == Isa::avx2 && !settings_.build.is_ik() && product.type.name == "fp16" &&
                          product.m > 1 && rows_per_unpacking(product) > 1;
  if (fp16_tiles) clocks = product.values() * product.m * multiply * fp16_tile_cost;
  if (uses_amx(product))
    clocks =
        product.values() * product.m * clocks_per_s_ / cpu_.clock_hz / constants_.ggml_amx_products_per_clock;
  // The input is first converted to the type that goes with the weights'.
  return passes(1, 5 * product.inputs() + 4 * product.outputs()) +
         run(1, product.weight_bytes(), clocks, 2 * product.m * product.values());
}

Work CpuKernels::attention(const AttentionShape& shape) const {
  const bool flash = settings_.flash_attention;
  const AttentionCounts counts(shape, flash);
  const bool many = shape.q_len > 1;
  const bool tiled = flash ? has(feature::tiled_cpu_attention) && (many || settings_.build.is_ik())
                           : many && has(feature::tiled_cpu_kernels);
  const double rate = tiled   ? tiled_attention_share * tile_rate_
                      : flash ? untiled_attention_rate
                              : 2 * untiled_attention_rate;
  const double clocks = counts.products / rate + counts.scores * clocks_per_score;
  return run(flash ? 3 : 6, counts.cache_bytes, clocks, 2 * counts.products) +
         passes(0, counts.activation_bytes + (flash ? 0 : 16 * counts.scores));
}

}  // namespace spillcast::ggml
