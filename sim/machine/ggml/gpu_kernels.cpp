#include "sim/machine/ggml/gpu_kernels.hpp"

namespace spillcast::ggml {
namespace {

// From ggml-cuda's mmvq.cuh and mmq.cuh.
constexpr double most_vector_rows = 8;
constexpr double tensor_tile_rows = 128;
constexpr double dp4a_tile_rows = 64;

/// A further token reuses the unpacked weights, and adds only its loads and dot products.
constexpr double further_row_share = 0.25;
/// Fewer bits do not make a weight cheaper to unpack than q4's.
constexpr double least_unpacked_bits = 4.5;
/// Without dp4a, and in the first kernels, which converted every weight to a float.
constexpr double float_unpacking_factor = 2.5;
/// The host's loop gathers an expert's rows, converts them, multiplies and scatters the result.
constexpr double kernels_per_looped_expert = 4;
/// Scores that are not fused are written, converted, passed through the softmax, converted and read.
constexpr double bytes_per_plain_score = 22;
/// The rest of L2 holds the weights that passed through it last.
constexpr double activation_l2_share = 0.5;
/// Attention without tensor cores keeps its tiles in shared memory, whose loads take most issue slots.
constexpr double fp32_attention_share = 0.35;

}  // namespace

Work GpuKernels::run(double kernels, double dram_bytes, double sm_clocks, double flops) const {
  const double floor = kernels * constants_.ggml_kernel_clocks * limits_.seconds_per_clock();
  const double memory = limits_.demand(dram_bytes, 0, limits_.fp32()).dram_seconds;
  const double arithmetic = sm_clocks * limits_.seconds_per_clock() / gpu_.sms;
  const double busy = under_both(memory, arithmetic);
  const double memory_share = busy > 0 ? std::pow(memory / busy, 3) : 0;
  return {{floor + busy, floor, memory_share * busy, dram_bytes, flops}, kernels};
}

Work GpuKernels::passes(double kernels, double bytes) const {
  const double missed = limits_.l2_miss_share(bytes / std::max(kernels, 1.0) / activation_l2_share);
  return run(kernels, bytes * missed, bytes / constants_.ggml_sm_bytes_per_clock, 0);
}

/// An SM's time to load one weight and turn it into an operand.
double GpuKernels::unpacking_clocks(const Product& product) const {
  double clocks = std::max(product.weight_bits, least_unpacked_bits) / 8 / constants_.ggml_sm_bytes_per_clock;
  if (product.type.is_plain()) return clocks;
  if (product.type.encoding == Encoding::codebook) clocks *= constants_.ggml_gpu_codebook_factor;
  if (product.weight_bits < least_unpacked_bits) clocks *= scale_cost(product.type);
  return gpu_.int8_ops > 0 && has(feature::integer_vector_kernels) ? clocks : clocks * float_unpacking_factor;
}

Work GpuKernels::vector_product(const Product& product) const {
  // A quantised product is preceded by a kernel that quantises its input.
  const double kernels = product.type.is_plain() ? 1 : 2;
  const double clocks =
      product.values() * unpacking_clocks(product) * (1 + further_row_share * (product.m - 1)) +
      product.batch * static_cast<double>(product.n) * constants_.ggml_row_clocks;
  return run(kernels, product.weight_bytes(), clocks, 2 * product.m * product.values());
}

bool GpuKernels::uses_integer_tiles(const Product& product) const {
  if (product.type.is_plain() || gpu_.int8_ops == 0) return false;
  if (!has_tensor_cores() || product.m < dp4a_tile_rows) return true;
  return gpu_.compute_capability >= generation::turing && has(feature::integer_tensor_cores);
}

// Scaling each block's sum on the ordinary lanes limits these kernels, so an SM with tensor cores of twice
// the size is no faster.
Work GpuKernels::integer_product(const Product& product) const {
  const bool tensor = has_tensor_cores() && gpu_.compute_capability >= generation::turing &&
                      has(feature::integer_tensor_cores);
  const double dp4a_peak =
      4 * gpu_.fp32_flops / (gpu_.sms * gpu_.boost_clock_hz) /
      (gpu_.compute_capability > generation::ampere ? 2 : 1);  // half of a later SM's lanes take integers
  double operations =
      tensor ? constants_.ggml_tile_operations_per_clock : constants_.ggml_dp4a_share * dp4a_peak;
  operations /= scale_cost(product.type);

  // One launch for all experts sizes its tiles for the whole pass. Each expert's last is then half empty.
  const bool grouped = product.routed && has(feature::grouped_expert_matrices);
  const double widest = tensor ? tensor_tile_rows : dp4a_tile_rows;
  const double wanted = grouped ? product.tokens : product.m;
  const double tile = most_vector_rows * std::ceil(wanted / std::ceil(wanted / widest) / most_vector_rows);
  const double tiles =
      grouped ? std::max(1.0, std::hypot(product.m / tile, 0.9)) : std::ceil(product.m / tile);
  const double clocks = product.values() * tiles * (unpacking_clocks(product) + 2 * tile / operations);
  return passes(1, 5 * product.inputs()) +
         run(2, product.weight_bytes() + product.inputs() + 4 * product.outputs(), clocks,
             2 * product.m * product.values());
}

Work GpuKernels::cublas_product(const Product& product) const {
  GemmShape shape = product;
  Gpu card = gpu_;
  Work conversions;
  if (product.type.encoding != Encoding::fp32) {
    // ggml lets cuBLAS accumulate fp16 in fp16, which a GeForce does twice as fast.
    if (product.type.encoding != Encoding::bf16)
      card.fp16_flops = std::max(card.fp16_flops, card.fp16_acc16_flops);
    shape.weights = Encoding::fp16;
    shape.weight_bits = shape.activation_bits = 16;
    conversions = passes(1, 6 * product.inputs()) + passes(1, 6 * product.outputs());
  }
  if (!product.type.is_plain())
    conversions = conversions + passes(1, product.weight_bytes() + 2 * product.values());
  return conversions + Work{kernel_time(card, shape), 1};
}

Work GpuKernels::product(const Product& product) const {
  const bool few = (product.routed ? product.tokens : product.m) <= most_vector_rows;
  const bool tiled = !few && uses_integer_tiles(product);
  const Work work = few     ? vector_product(product)
                    : tiled ? integer_product(product)
                            : cublas_product(product);
  const bool grouped =
      few ? has(feature::grouped_expert_vectors) : tiled && has(feature::grouped_expert_matrices);
  if (!product.routed || grouped) return work;
  if (few) return work + run((product.batch - 1) * work.kernels, 0, 0, 0);
  return work + run(product.batch * kernels_per_looped_expert, 0, 0, 0) +
         passes(2, 8 * (product.inputs() + product.outputs()));
}

double GpuKernels::attention_clocks(double products) const {
  const double fp32_rate = fp32_attention_share * gpu_.fp32_flops / (gpu_.sms * gpu_.boost_clock_hz);
  return 2 * products / (has_tensor_cores() ? constants_.ggml_attention_operations_per_clock : fp32_rate);
}

/// Whether decoding takes the tensor-core kernel, in which the heads of a group share one read of their keys.
/// The vector kernel reads them again for each head (ggml-cuda's fattn.cu).
bool GpuKernels::shares_keys(const AttentionShape& shape) const {
  if (shape.cached_value_columns == 0) return true;
  if (!settings_.flash_attention || !has_tensor_cores() || !has(feature::shared_key_decoding)) return false;
  if (settings_.build.is_ik()) return shape.heads >= 2 * shape.kv_heads;
  if (shape.kv_bits < 16) return false;
  return gpu_.compute_capability < generation::ada ||
         (has(feature::shared_key_decoding_on_ada) && shape.heads > 4 * shape.kv_heads);
}

Work GpuKernels::attention(const AttentionShape& shape) const {
  const bool flash = settings_.flash_attention;
  const AttentionCounts counts(shape, flash && has(feature::skips_masked_keys));
  const double bytes = counts.cache_bytes / constants_.ggml_cache_read_share + counts.activation_bytes;
  // Two kernels append to the cache. Two fused ones follow, or two products, a softmax and a copy.
  const double kernels = flash ? 4 : 6;
  const Work scores =
      flash ? Work{} : passes(0, bytes_per_plain_score * counts.scores + counts.activation_bytes);
  if (shape.q_len == 1 && !shares_keys(shape))
    return scores + run(kernels, bytes, counts.products * constants_.ggml_key_clocks, 2 * counts.products);

  // Tensor cores need fp16, so a quantised cache is first converted, all of it and in every pass.
  const double wide_bytes = 2 * counts.cached;
  const bool converts = shape.kv_bits < 16;
  const double clocks =
      std::max(attention_clocks(counts.products), wide_bytes / constants_.ggml_sm_bytes_per_clock);
  return scores + (converts ? run(2, counts.cache_bytes + wide_bytes, 0, 0) : Work{}) +
         run(kernels, converts ? wide_bytes + counts.activation_bytes : bytes, clocks, 2 * counts.products);
}

}  // namespace spillcast::ggml
