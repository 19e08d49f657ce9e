#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/engines/vllm/placement.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast::pytorch {
namespace {

/// Offloaded layers that are not read in place are copied whole: at their call, or some layers ahead.
class LayerHooks final : public PassHooks {
 public:
  LayerHooks(const Graph& graph, const VllmOptions& options, const std::vector<bool>& offloaded)
      : graph_(graph), options_(options) {
    for (const Operation& operation : graph.operations) {
      const bool copied =
          !options.maps_weights && operation.weight != no_tensor && offloaded[operation.weight];
      if (copied && (layers_.empty() || layers_.back() != operation.layer))
        layers_.push_back(operation.layer);
    }
  }

  Side side(Task task) override {
    return {.device = device_of(graph_, graph_.operations[task.operation].layer, options_.stages)};
  }
  bool sends_whole(std::int32_t /*operation*/) override { return !options_.maps_weights; }
  bool starts_stage(std::int32_t operation) override {
    return operation == 0 || graph_.operations[operation].layer != graph_.operations[operation - 1].layer;
  }

  // A layer's buffer is filled again once that layer has run.
  void before(Pass& pass, Task task) override {
    if (!starts_stage(task.operation)) return;
    const std::int32_t layer = graph_.operations[task.operation].layer;
    const std::int64_t done = std::ranges::lower_bound(layers_, layer) - layers_.begin();
    for (; fetched_ < std::min<std::int64_t>(done + options_.prefetch_layers, std::ssize(layers_));
         ++fetched_) {
      if (options_.group_size == 0 && layers_[fetched_] != layer) return;
      fetch_layer(pass, layers_[fetched_]);
    }
  }

  void after(Pass& pass, Task task) override {
    if (task.operation + 1 == std::ssize(graph_.operations))
      pass.host(HostTask::next_token, Await::everything);
  }

 private:
  void fetch_layer(Pass& pass, std::int32_t layer) const {
    for (const Operation& operation :
         std::ranges::equal_range(graph_.operations, layer, {}, &Operation::layer)) {
      pass.fetch_weights(static_cast<std::int32_t>(&operation - graph_.operations.data()),
                         {Tier::gpu, device_of(graph_, layer, options_.stages)});
    }
  }

  const Graph& graph_;
  const VllmOptions& options_;
  std::vector<std::int32_t> layers_;
  std::int64_t fetched_ = 0;
};

/// A catalogue name stands for several checkpoints, whose default lengths differ.
bool knows_length(const EngineRequest& request, const VllmOptions& options) {
  return options.args.has("--max-model-len") || !request.model->checkpoint.files.empty() ||
         request.scenario.model.name.text.ends_with(".json");
}

std::string refusal_of(const EngineRequest& request, const VllmOptions& options, const CachePlan& cache,
                       const Workload& work) {
  const Machine& machine = request.machine;
  const Capacity& memory = machine.unified() ? machine.ram : machine.gpus.front().memory;
  const auto budget = static_cast<Bytes>(options.utilization * static_cast<double>(memory.total));
  if (request.scenario.engine.since(2025, 6) && budget > memory.usable()) {
    return fmt::format("--gpu-memory-utilization {} asks for {}, but only {} is free", options.utilization,
                       format_size(budget), format_size(std::max<Bytes>(memory.usable(), 0)));
  }
  if (options.maps_weights && options.offload_bytes > 0 && machine.os == Os::wsl) {
    return "--cpu-offload-gb needs pinned memory, which vLLM turns off under WSL";
  }
  const Bytes least = std::ranges::min(cache.cache_bytes);
  if (least <= 0) {
    return fmt::format(
        "the weights and one step pass its budget of {} by {}, which leaves nothing for the KV cache",
        format_size(budget), format_size(-least));
  }
  const std::int64_t longest = options.longest_sequence.value_or(cache.longest);
  if (longest > cache.longest && (knows_length(request, options) || work.positions > cache.longest)) {
    return fmt::format("its {} of KV cache holds {} tokens, and --max-model-len is {}", format_size(least),
                       cache.longest, longest);
  }
  if (work.positions > longest)
    return fmt::format("the job has {} tokens a sequence, and --max-model-len is {}", work.positions,
                       longest);
  return "";
}

/// The cache takes all that the budget leaves, whatever the job needs.
void reserve_budget(const Schedule& schedule, const CachePlan& cache, Layout& layout) {
  for (std::int32_t device = 0; device < std::ssize(cache.cache_bytes); ++device) {
    const Place place = layout.existing({Tier::gpu, device});
    Bytes unused = cache.cache_bytes[device];
    for (const Range& home : schedule.homes) {
      if (schedule.graph->tensors[home.tensor].role == Role::kv && schedule.place_of(home) == place)
        unused -= home_bytes(home.bytes);
    }
    const Bytes spare = cache.step_bytes - layout.working_bytes(place);
    layout.reserve(place, Role::kv, unused + std::min<Bytes>(spare, 0));
    layout.reserve(place, Role::other,
                   std::min(spare, schedule.memories[device].capacity.value() - layout.held_bytes(place)));
  }
}

/// Whether a build pins through PyTorch's allocator is not known, so its rounding never decides the fit.
void reserve_pinned_slack(const Machine& machine, Layout& layout, EngineRun& run) {
  const Bytes slack = pinned_slack(run.schedule) / hosts_in(run.schedule);
  const Bytes room = machine.ram.usable() / run.schedule.execution.ranks - layout.held_bytes({Tier::ram});
  layout.reserve({Tier::ram}, Role::other, std::min(slack, room));
  if (room < 0 || slack <= room) return;
  run.warnings.push_back(
      fmt::format("RAM may run out: PyTorch rounds pinned tensors up to a power of two, which adds {}",
                  format_size(slack)));
}

EngineRun run_vllm(const EngineRequest& request) {
  require_gpu(request);
  const VllmOptions options(request);
  const RankGraph rank = rank_graph(request, options);
  const Graph& graph = *rank.graph;
  const std::vector<bool> offloaded = offloaded_tensors(graph, options);
  const CachePlan cache = plan_cache(request, graph, options, offloaded);

  Job job = request.scenario.job;
  const std::int64_t rounds =
      ceil_div(job.batch, std::clamp<std::int64_t>(cache.sequences, 1, options.most_batched_tokens));
  job.batch = ceil_div(job.batch, rounds);
  const Workload work =
      workload_of(job, {}, std::max<std::int64_t>(1, options.most_batched_tokens / job.batch));
  EngineRun run{.schedule = {rank.graph, work.batch, work.plain_attention},
                .refusal = refusal_of(request, options, cache, work),
                .warnings = options.warnings,
                .max_context = std::min(cache.longest,
                                        request.model->context > 0 ? request.model->context : cache.longest)};
  if (rounds > 1 && run.refusal.empty()) {
    run.assumptions.push_back(fmt::format(
        "vLLM takes at most {} sequences at once, so the batch runs in {} rounds.", cache.sequences, rounds));
  }
  if (options.longest_sequence > cache.longest && run.refusal.empty()) {
    run.warnings.push_back(
        fmt::format("vLLM does not start if the checkpoint asks for {} tokens, since its KV cache holds {}. "
                    "Add --max-model-len {}.",
                    *options.longest_sequence, cache.longest, cache.longest));
  }
  Schedule& schedule = run.schedule;
  schedule.execution = options.execution;
  schedule.execution.rounds = rounds;
  schedule.partials = rank.partials;

  const HostMemory backing = options.maps_weights            ? HostMemory::zero_copy
                             : request.machine.os == Os::wsl ? HostMemory::pageable
                                                             : HostMemory::pinned;
  const Placement placement = place_each(graph, work.batch, [&](TensorId id, std::int32_t /*slice*/) {
    const std::int32_t device = device_of(graph, graph.tensors[id].layer, options.stages);
    return offloaded[id] ? Home{{Tier::ram, host_of_gpu(options.execution, device)}, backing}
                         : Home{{Tier::gpu, device}};
  });
  Layout layout(schedule, request.machine, work, placement, backing, options.stages);
  for (const Loop& loop : work.loops) {
    LayerHooks hooks(graph, options, offloaded);
    write_pass(schedule, layout, placement, loop,
               {.on_demand = options.group_size == 0,
                .hooks = &hooks,
                .routes = {.sends = true},
                .launch = options.cuda_graphs && loop.tokens == 1 ? Launch::graph : Launch::python});
  }
  reserve_budget(schedule, cache, layout);
  reserve_pinned_slack(request.machine, layout, run);
  return run;
}

}  // namespace

Engine vllm() {
  return {.name = "vllm",
          .prepare = prepare_vllm,
          .run = run_vllm,
          .changes = vllm_changes,
          .planning = &vllm_planning,
          .splits_unscored = true};
}

}  // namespace spillcast::pytorch
