#include "sim/policies/engines/deepspeed/training.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/events/training_cost.hpp"
#include "sim/model/training/recompute.hpp"
#include "sim/policies/training/step_writer.hpp"

namespace spillcast::pytorch {
namespace {

/// An offloaded update works from an fp32 copy of each gradient, which it first scales and clips in place.
Graph with_wide_gradients(Graph graph) {
  for (Operation& update : graph.operations) {
    if (update.kind != OperationKind::update) continue;
    const Operand& part = update.inputs.front();
    Tensor wide = graph.tensors[part.tensor];
    if (wide.type == types::fp32) continue;
    wide.name = update.name + " fp32 gradient";
    wide.role = Role::optimizer;
    wide.type = types::fp32;
    wide.columns = part.columns;
    wide.bytes = wide.type.bytes_of(wide.values());
    update.outputs.push_back({static_cast<TensorId>(graph.tensors.size()), 0, wide.columns});
    update.inputs.push_back(update.outputs.back());
    graph.tensors.push_back(std::move(wide));
  }
  return graph;
}

TrainingStep step_of(const EngineRequest& request, const Machine& machine, const ZeroTraining& training) {
  TrainingStep step = training_step(request.model->graph, request.scenario.job, machine, training.stage > 0);
  if (training.optimizer != Tier::gpu && !training.narrow_masters)
    step.blank.graph = std::make_shared<const Graph>(with_wide_gradients(step.graph()));
  step.seconds = operation_seconds(step.blank, machine, step.tokens);
  return training.checkpoints ? step.recomputing(checkpoints(step.graph(), 1)) : step;
}

std::vector<Tier> tiers_of(const Graph& graph, const ZeroSettings& settings, const ZeroTraining& training) {
  // Stage 1 keeps whole gradients on the GPU until the update.
  const bool gradients_leave = training.stage >= 2 && training.optimizer != Tier::gpu;
  WeightTiers weights(settings);
  std::vector<Tier> tiers;
  tiers.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors) {
    tiers.push_back(is_model_weight(tensor)                            ? weights.next(tensor.values())
                    : tensor.role == Role::optimizer                   ? training.optimizer
                    : tensor.role == Role::gradient && gradients_leave ? Tier::ram
                                                                       : Tier::gpu);
  }
  return tiers;
}

/// The host's part: stage 3's book-keeping for each module, and the waits for gradients that do not overlap.
void hold_host(StepRules& rules, const Graph& graph, const ZeroTraining& training) {
  rules.before = [&](PhaseDraft& draft, Layout& layout, std::int32_t index) {
    const auto host = [&](HostTask task, Await awaited) {
      draft.add_host({.task = task, .stream = layout.stream(StreamKind::host), .operation = index}, awaited);
    };
    const Operation& operation = graph.operations[index];
    if (index == 0 || operation.duty == Duty::update) return;
    if (training.stage == 3 && operation.weight != no_tensor) host(HostTask::partition, Await::nothing);
    const auto leaves = [&](const Operand& output) {
      return graph.tensors[output.tensor].role == Role::gradient && rules.tiers[output.tensor] != Tier::gpu;
    };
    if (!training.overlaps && std::ranges::any_of(graph.operations[index - 1].outputs, leaves))
      host(HostTask::synchronize, Await::transfers);
  };
}

struct Counts {
  std::int64_t weights = 0;
  std::int64_t trained = 0;
  DataType gradient_type = types::fp16;
  const Tensor* largest_on_disk = nullptr;
};

Counts counts_of(const Graph& graph, const std::vector<Tier>& tiers) {
  Counts counts;
  for (std::size_t id = 0; id < tiers.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.role == Role::gradient) {
      counts.trained += tensor.values();
      counts.gradient_type = tensor.type;
    }
    if (!is_model_weight(tensor)) continue;
    counts.weights += tensor.values();
    if (tiers[id] == Tier::disk &&
        (counts.largest_on_disk == nullptr || tensor.bytes > counts.largest_on_disk->bytes))
      counts.largest_on_disk = &tensor;
  }
  return counts;
}

void add_notes(const EngineRequest& request, const ZeroSettings& settings, const ZeroTraining& training,
               EngineRun& run) {
  if (!training.checkpoints)
    run.assumptions.emplace_back(
        "No activation is computed again: add --gradient_checkpointing (engine.args).");
  if (settings.ranks * request.machine.nodes == 1) return;
  const bool weights_stay = training.stage == 3 && settings.offload == Tier::gpu;
  const bool gradients_stay = training.stage >= 2 && training.optimizer == Tier::gpu;
  if (!weights_stay && !gradients_stay) return;
  run.warnings.push_back(
      fmt::format("stage {} divides the {} that it does not offload among the GPUs, which is not modelled: "
                  "each is given all "
                  "of them, so a job may fit that is said not to",
                  training.stage,
                  !gradients_stay ? "weights"
                  : weights_stay  ? "weights and gradients"
                                  : "gradients"));
}

}  // namespace

EngineRun run_zero_training(const EngineRequest& request) {
  require_gpu(request);
  const ZeroSettings settings = zero_settings(request);
  EngineRun run{.warnings = settings.warnings};
  const ZeroTraining training = zero_training(request, run.warnings);
  add_notes(request, settings, training, run);
  Machine machine = request.machine;
  machine.gpus.resize(settings.ranks);
  TrainingStep step = step_of(request, machine, training);
  step.blank.execution.eager.disk_bytes_in_flight = settings.bytes_in_flight;
  const Graph& graph = step.graph();

  const bool pinned = (training.optimizer == Tier::gpu || training.pin_optimizer) &&
                      (settings.offload == Tier::gpu || settings.pin_memory);
  StepRules rules{.tiers = tiers_of(graph, settings, training),
                  .update_on_cpu = training.optimizer != Tier::gpu,
                  .serial_update = !training.pipelined,
                  .backing = pinned ? HostMemory::pinned : HostMemory::pageable};
  const Counts counts = counts_of(graph, rules.tiers);
  const std::int64_t buckets = training.stage == 0 ? 0 : training.stage < 3 && training.overlaps ? 2 : 1;
  const Bytes bucket_bytes =
      counts.gradient_type.bytes_of(checked_product(buckets, training.gradient_bucket));
  const std::int64_t ahead = std::min(settings.prefetch_bucket, settings.most_live);
  const std::int64_t layers_ahead =
      settings.offload == Tier::gpu ? 1 : ceil_div(ahead, ceil_div(counts.weights, graph.blocks + 2));
  rules.overlap = {usable_bytes(machine)[Tier::gpu] - bucket_bytes, layers_ahead};
  for (std::size_t id = 0; id < rules.tiers.size(); ++id) {
    if (graph.tensors[id].is_weight() && rules.tiers[id] == Tier::gpu)
      rules.overlap.room -= home_bytes(graph.tensors[id].bytes);
  }
  hold_host(rules, graph, training);

  Bytes swap_bytes =
      counts.largest_on_disk != nullptr ? size_swap_buffers(*counts.largest_on_disk, settings, run) : 0;
  if (training.optimizer == Tier::disk) {
    const std::int64_t group = std::min(training.group, ceil_div(counts.trained, step.ranks()));
    swap_bytes += checked_product(training.swap_buffers, types::fp32.bytes_of(group));
  }
  const Job& job = request.scenario.job;
  rules.finish = [&](Layout& layout) {
    layout.reserve({Tier::gpu}, Role::other, bucket_bytes);
    layout.reserve({Tier::ram}, Role::other, swap_bytes - layout.working_bytes({Tier::ram}));
    layout.reserve({job.dataset_tier}, Role::input, job.dataset_size.value_or(0));
  };
  run.schedule = write_training_step(step, machine, rules);
  return run;
}

}  // namespace spillcast::pytorch
