#pragma once

#include <cstdint>
#include <optional>

#include "base/names.hpp"
#include "base/units.hpp"
#include "sim/scenario/plan.hpp"

namespace spillcast {

enum class JobKind : std::uint8_t { generate, forward, train };

constexpr auto names_of(JobKind /*tag*/) {
  return name_list("generate", "forward", "train");
}

/// `adam` keeps fp32 states and master weights; the other two keep narrower states and no master copy.
enum class Optimizer : std::uint8_t { sgd, momentum, adam, adam_bf16, adam_8bit };

constexpr auto names_of(Optimizer /*tag*/) {
  return name_list("sgd", "momentum", "adam", "adam-bf16", "adam-8bit");
}

enum class JobPrecision : std::uint8_t { fp32, tf32, mixed };

constexpr auto names_of(JobPrecision /*tag*/) {
  return name_list("fp32", "tf32", "mixed");
}

/// `eager` is PyTorch's operators one by one, with all that autograd saves. `fused` is a compiled or
/// hand-written trainer.
enum class JobKernels : std::uint8_t { fused, eager };

constexpr auto names_of(JobKernels /*tag*/) {
  return name_list("fused", "eager");
}

/// The `job` table of a scenario.
struct Job {
  JobKind kind = JobKind::generate;
  std::int64_t batch = 1;
  std::int64_t prompt = 0;
  std::int64_t output = 0;
  std::int64_t depth = 0;
  std::int64_t sequence = 0;
  /// Attention holds its whole score matrix in memory.
  bool plain_attention = false;
  /// An image's side in pixels. Unset is the model's own.
  std::optional<std::int64_t> image;
  std::optional<JobPrecision> precision;

  /// Samples in one pass on one GPU. Unset is the GPU's whole part of the batch.
  std::optional<std::int64_t> micro_batch;
  Optimizer optimizer = Optimizer::adam;
  std::optional<double> learning_rate;
  /// Of the adapters that alone are trained, or 0 where all weights are.
  std::int64_t lora_rank = 0;
  std::optional<Bytes> dataset_size;
  Tier dataset_tier = Tier::ram;
  std::optional<JobKernels> kernels;
};

}  // namespace spillcast
