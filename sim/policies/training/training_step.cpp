#include "sim/policies/training/training_step.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/model/network/network.hpp"
#include "sim/model/training/recompute.hpp"
#include "sim/policies/tf32.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// Of a piece of an update. With Adam's master copy its states take 384 MiB.
constexpr std::int64_t most_update_values = 32 * mib;

std::int64_t micro_batch_of(const Job& job, std::int64_t ranks) {
  if (job.batch % ranks != 0) {
    throw bad_input(
        "job.batch", fmt::format("{} does not divide among {} ranks", job.batch, ranks),
        fmt::format("It counts the samples of all of them together: try {}.", round_up(job.batch, ranks)));
  }
  const std::int64_t each = job.batch / ranks;
  const std::int64_t micro_batch = std::min(each, job.micro_batch.value_or(each));
  if (each % micro_batch == 0) return micro_batch;
  const std::vector<std::int64_t> sizes = divisors_of(each);
  throw bad_input("job.micro_batch",
                  fmt::format("{} samples{} do not divide into passes of {}", each,
                              ranks > 1 ? " a rank" : "", micro_batch),
                  fmt::format("Use a micro-batch of {}, or a batch of {}.",
                              *std::prev(std::ranges::lower_bound(sizes, micro_batch)),
                              round_up(each, micro_batch) * ranks));
}

void check_trainable(const Graph& forward, const Job& job) {
  if (job.lora_rank > 0) {
    const auto adapts = [&](const Operation& operation) {
      return operation.kind == OperationKind::matmul && operation.layer >= 1 &&
             operation.layer <= forward.blocks;
    };
    if (std::ranges::any_of(forward.operations, adapts)) return;
    throw bad_input("job.trainable",
                    "LoRA adapts the dense layers inside a model's blocks, and this one has none",
                    "Use trainable = \"all\".");
  }
  const auto quantised = [](const Tensor& tensor) { return tensor.is_weight() && !tensor.type.is_plain(); };
  if (std::ranges::none_of(forward.tensors, quantised)) return;
  throw bad_input(
      "model.weights", "quantised weights cannot be trained",
      "Use bf16, fp16 or fp32 weights, or train adapters beside them: job.trainable = \"lora:16\".");
}

double usual_learning_rate(Optimizer optimizer) {
  return optimizer == Optimizer::sgd || optimizer == Optimizer::momentum ? 0.01 : 0.001;
}

}  // namespace

std::vector<std::int64_t> divisors_of(std::int64_t samples) {
  std::vector<std::int64_t> divisors;
  for (std::int64_t small = 1; small * small <= samples; ++small) {
    if (samples % small != 0) continue;
    divisors.push_back(small);
    if (small * small < samples) divisors.push_back(samples / small);
  }
  std::ranges::sort(divisors);
  return divisors;
}

Bytes TrainingStep::bytes_of(TensorId tensor) const {
  return tensor_bytes(graph().tensors[tensor], blank.batch.sequences, tokens);
}

TrainingStep TrainingStep::recomputing(const std::vector<bool>& kept) const {
  TrainingStep result = *this;
  result.blank.graph = std::make_shared<const Graph>(with_recomputation(graph(), kept));
  result.seconds.clear();
  std::size_t next = 0;
  for (const Operation& operation : result.graph().operations)
    result.seconds.push_back(seconds[operation.duty == Duty::recompute ? operation.origin : next++]);
  return result;
}

JobKernels job_kernels(const Job& job, const Graph& forward, const Machine& machine) {
  if (machine.device) return JobKernels::fused;
  // Fused trainers are written for transformers in 16 bits on a GPU.
  const bool fusable =
      !takes_samples(forward) && forward.tensors[forward.logits].type != types::fp32 && !machine.gpus.empty();
  return job.kernels.value_or(fusable ? JobKernels::fused : JobKernels::eager);
}

TrainingStep training_step(const Graph& forward, const Job& job, const Machine& machine, bool sharded) {
  check_trainable(forward, job);
  TrainingStep step{.tokens = takes_samples(forward) ? 1 : job.sequence};
  const JobKernels kernels = job_kernels(job, forward, machine);
  Execution& execution = step.blank.execution;
  execution.library = kernels == JobKernels::eager ? KernelLibrary::transformers : KernelLibrary::own;
  execution.ranks = std::max<std::int32_t>(1, static_cast<std::int32_t>(machine.gpus.size()));
  execution.nodes = machine.nodes;
  execution.tf32 = allows_tf32(job, machine, forward);
  const std::int64_t samples = micro_batch_of(job, step.ranks());
  step.passes = job.batch / step.ranks() / samples;
  step.sharded = sharded && step.ranks() > 1;
  step.blank.batch = {samples, samples};
  step.blank.plain_attention = job.plain_attention;
  step.blank.training = {job.optimizer, job.learning_rate.value_or(usual_learning_rate(job.optimizer)),
                         job.dataset_tier, kernels};
  step.blank.graph = std::make_shared<const Graph>(
      training_graph(forward, {.optimizer = job.optimizer,
                               .lora_rank = job.lora_rank,
                               .kernels = kernels,
                               .plain_attention = job.plain_attention,
                               .tokens = step.tokens,
                               .loss_rows = rows_of(forward.tensors[forward.logits], job.batch, step.tokens),
                               .accumulates = step.passes > 1,
                               .shards = step.sharded ? step.ranks() : 1,
                               .most_update_values = machine.device ? 0 : most_update_values}));
  return step;
}

}  // namespace spillcast
