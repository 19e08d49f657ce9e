#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/engines/deepspeed/training.hpp"

namespace spillcast::pytorch {
namespace {

Placement place(const Graph& graph, const Batch& batch, const ZeroSettings& settings) {
  const auto in_host = [](bool pinned) {
    return Home{{Tier::ram}, pinned ? HostMemory::pinned : HostMemory::pageable};
  };
  WeightTiers weights(settings);
  return place_each(graph, batch, [&](TensorId id, std::int32_t /*slice*/) -> Home {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.is_weight()) return settings.cache_in_ram ? in_host(settings.pin_cache) : Home{};
    const Tier tier = weights.next(tensor.values());
    return tier == Tier::ram ? in_host(settings.pin_memory) : Home{{tier}};
  });
}

/// An operation whose weights must be fetched.
struct Module {
  std::int32_t operation;
  std::int64_t values;
  bool on_disk;
};

/// DeepSpeed's coordinator. Before each module it waits for that module's weights, and asks for later ones.
class Coordinator final : public PassHooks {
 public:
  Coordinator(const Schedule& schedule, const Placement& placement, const ZeroSettings& settings,
              const Loop& loop, bool blocking)
      : schedule_(schedule), graph_(*schedule.graph), settings_(settings), loop_(loop), blocking_(blocking) {
    for (std::int32_t index = 0; index < std::ssize(graph_.operations); ++index) {
      const TensorId weight = graph_.operations[index].weight;
      if (weight == no_tensor || placement.weight(weight) == Tier::gpu) continue;
      modules_.push_back({index, graph_.tensors[weight].values(), placement.weight(weight) == Tier::disk});
    }
  }

  Side side(Task task) override {
    return {settings_.cache_in_ram && loop_.tokens == 1 &&
            graph_.operations[task.operation].cache != no_tensor};
  }
  Bytes workspace(Task task) override { return transformers_workspace(schedule_, loop_, task); }

  void before(Pass& pass, Task task) override {
    if (!settings_.partitions || graph_.operations[task.operation].weight == no_tensor) return;
    pass.host(HostTask::partition);
    if (current_ < modules_.size() && modules_[current_].operation == task.operation) {
      fetch(pass, ++current_);
      if (current_ == 1 && keeps_tied_table()) pass.fetch_weights(modules_.back().operation, {Tier::gpu});
    }
    pass.host(HostTask::synchronize, Await::loads);
    const std::int64_t live =
        current_ == 0 ? 0 : modules_[current_ - 1].values + values_between(current_, fetched_);
    fetch(pass, end_after(fetched_, std::min(settings_.prefetch_bucket, settings_.most_live - live)));
    read_ahead(pass);
  }

  void after(Pass& pass, Task task) override {
    if (task.operation + 1 == std::ssize(graph_.operations))
      pass.host(HostTask::next_token, Await::everything);
  }

 private:
  std::int64_t values_between(std::size_t first, std::size_t end) const {
    std::int64_t values = 0;
    for (; first < end; ++first) values += modules_[first].values;
    return values;
  }

  /// Whole tensors are taken until `values` is reached.
  std::size_t end_after(std::size_t index, std::int64_t values) const {
    for (; index < modules_.size() && values > 0; ++index) values -= modules_[index].values;
    return index;
  }

  bool keeps_tied_table() const {
    const auto weight_of = [&](const Module& module) { return graph_.operations[module.operation].weight; };
    return weight_of(modules_.front()) == weight_of(modules_.back()) &&
           values_between(1, modules_.size() - 1) < settings_.reuse_distance;
  }

  /// Brings the modules before `end` to the GPU. Waiting for one read means waiting for all that are queued.
  void fetch(Pass& pass, std::size_t end) {
    if (end <= fetched_) return;
    read(pass, end);
    if (std::any_of(modules_.begin() + fetched_, modules_.begin() + end,
                    [](const Module& one) { return one.on_disk; })) {
      pass.host(HostTask::swap_in, Await::disk);
    }
    for (; fetched_ < end; ++fetched_) pass.fetch_weights(modules_[fetched_].operation, {Tier::gpu});
    if (blocking_) pass.host(HostTask::synchronize, Await::loads);
  }

  void read(Pass& pass, std::size_t end) {
    for (; read_ < end; ++read_) {
      if (modules_[read_].on_disk)
        pass.fetch_weights(modules_[read_].operation, {settings_.direct_to_gpu ? Tier::gpu : Tier::ram});
    }
  }

  /// One tensor, and more up to twice what is on its way to the GPU, while buffers are free.
  void read_ahead(Pass& pass) {
    const std::size_t end = end_after(fetched_, 2 * values_between(current_, fetched_) + 1);
    read(pass, std::min<std::size_t>(end, current_ + settings_.buffer_count));
  }

  const Schedule& schedule_;
  const Graph& graph_;
  const ZeroSettings& settings_;
  const Loop& loop_;
  /// The host is held until each copy has ended.
  bool blocking_;
  std::vector<Module> modules_;
  /// The first module that has not run, that has not been sent to the GPU, and that has not been read.
  std::size_t current_ = 0;
  std::size_t fetched_ = 0;
  std::size_t read_ = 0;
};

/// The largest offloaded tensor, or null.
const Tensor* largest_in(const Graph& graph, const Placement& placement, Tier slowest) {
  const Tensor* largest = nullptr;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.is_weight() && placement.weight(id) == slowest &&
        (largest == nullptr || tensor.bytes > largest->bytes))
      largest = &tensor;
  }
  return largest;
}

void note_ranks(const EngineRequest& request, const ZeroSettings& settings, EngineRun& run) {
  if (settings.ranks == 1) return;
  run.assumptions.push_back(
      fmt::format("Each of the {} GPUs has its own batch of {}, and its own link to RAM.", settings.ranks,
                  run.schedule.batch.sequences));
  if (!request.scenario.machine.more_gpus.empty() || !request.scenario.machine.more_pcie.empty()) {
    run.warnings.emplace_back("every rank is timed as the first GPU, so list the slowest first");
  }
  if (settings.partitions && settings.offload == Tier::gpu) {
    run.warnings.emplace_back(
        "stage 3 without offload_param divides the weights among the GPUs, which is not modelled: each is "
        "given all of them");
  }
}

EngineRun run_deepspeed(const EngineRequest& request) {
  if (request.scenario.job.kind == JobKind::train) return run_zero_training(request);
  require_gpu(request);
  const ZeroSettings settings = zero_settings(request);
  Job job = request.scenario.job;
  job.batch = ceil_div(job.batch, settings.ranks);
  Workload work = workload_of(job, {});
  EngineRun run{.schedule = transformers_schedule(request, work), .warnings = settings.warnings};
  note_ranks(request, settings, run);
  if (!settings.partitions)
    run.assumptions.emplace_back("ZeRO stage 3 is not set, so nothing is offloaded (engine.config).");
  Schedule& schedule = run.schedule;
  schedule.execution.ranks = settings.ranks;
  schedule.execution.eager.expands_weights = true;
  schedule.execution.eager.disk_bytes_in_flight = settings.bytes_in_flight;

  const Graph& graph = *schedule.graph;
  const Placement placement = place(graph, work.batch, settings);
  const Tensor* largest = largest_in(graph, placement, settings.offload);
  // Since 2023-06 a lone rank skips the all-gather, and with it the copies that hold the host.
  const bool gathers = settings.ranks > 1 || !request.scenario.engine.since(2023, 6);
  PassRules rules{.routes = {.disk_to_gpu = settings.direct_to_gpu, .all_gathers = gathers},
                  .launch = Launch::python};
  // A weight's memory is not taken again until the kernel that read it has ended, so copies never wait for
  // it.
  if (largest != nullptr) rules.rings.weights[Tier::gpu] = 2 * largest->bytes;
  Layout layout(schedule, request.machine, work, placement);
  const Bytes buffers =
      settings.offload == Tier::disk && largest != nullptr ? size_swap_buffers(*largest, settings, run) : 0;
  const Place buffered{settings.direct_to_gpu ? Tier::gpu : Tier::ram};
  rules.rings.weights[buffered.tier] = std::max(rules.rings.weights[buffered.tier], buffers);
  for (const Loop& loop : work.loops) {
    Coordinator coordinator(schedule, placement, settings, loop, gathers);
    rules.hooks = &coordinator;
    write_pass(schedule, layout, placement, loop, rules);
  }
  layout.reserve(buffered, Role::other, buffers - layout.working_bytes(buffered));
  return run;
}

}  // namespace

Engine deepspeed() {
  return {.name = "deepspeed",
          .prepare = prepare_deepspeed,
          .run = run_deepspeed,
          .changes = deepspeed_changes,
          .planning = &deepspeed_planning,
          .trains = true};
}

}  // namespace spillcast::pytorch
