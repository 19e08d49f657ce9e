#include <fmt/format.h>

#include <algorithm>

#include "sim/model/weights/weight_format.hpp"
#include "sim/policies/engines/flexgen/options.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::pytorch {
namespace {

/// Four threads serve the disk, each with a pinned buffer of 2^30 16-bit values.
constexpr Bytes relay_bytes = 8 * gib;

/// Operations from `first` up to `end`, which FlexGen calls a layer.
struct Stage {
  std::int32_t first;
  std::int32_t end;
};

std::vector<Stage> stages_of(const Graph& graph, bool separate_layers) {
  std::vector<Stage> stages;
  for (std::int32_t index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    const bool starts = index == 0 || operation.layer != graph.operations[index - 1].layer ||
                        (separate_layers && operation.name == "ffn_norm");
    if (starts) stages.push_back({index, index});
    ++stages.back().end;
  }
  return stages;
}

/// The head has its own copy of the embedding table and scores every token. Compression takes the tables too.
Graph flexgen_graph(const Model& model) {
  Graph graph = model.graph;
  score_every_token(graph);
  Operation& head = graph.operations[head_of(graph)];
  if (graph.tensors[head.weight].layer == 0) {
    Tensor copy = graph.tensors[head.weight];
    copy.name = "output.weight";
    copy.layer = head.layer;
    head.weight = static_cast<TensorId>(graph.tensors.size());
    graph.tensors.push_back(std::move(copy));
  }
  for (Tensor& tensor : graph.tensors) {
    if (model.weights == "int4" && tensor.is_weight() && tensor.rows > 1) set_type(tensor, data_type("int4"));
  }
  return graph;
}

/// The tier in which `percent` falls, where the disk's share comes first and the GPU's last.
Tier tier_at(double percent, const Percents& shares) {
  if (percent < shares[Tier::disk]) return Tier::disk;
  return percent < shares[Tier::disk] + shares[Tier::ram] ? Tier::ram : Tier::gpu;
}

/// A stage's tensors are lined up, with a block's norm last, and each goes where its midpoint falls.
void place_stage(const Graph& graph, const Stage& stage, const FlexGenOptions& options,
                 std::vector<Home>& homes) {
  std::vector<TensorId> line;
  double total = 0;
  for (std::int32_t index = stage.first; index < stage.end; ++index) {
    for (const TensorId id : {graph.operations[index].weight, graph.operations[index].bias}) {
      if (id == no_tensor) continue;
      line.push_back(id);
      total += static_cast<double>(graph.tensors[id].values());
    }
  }
  const Operation& first = graph.operations[stage.first];
  if (first.kind == OperationKind::layer_norm && first.layer <= graph.blocks)
    std::ranges::rotate(line, line.begin() + 2);
  double before = 0;
  for (const TensorId id : line) {
    const auto values = static_cast<double>(graph.tensors[id].values());
    const bool pinned = options.pin_weights || graph.tensors[id].rows == 1;
    homes[id] = {{tier_at(100 * (before + values / 2) / total, options.weights)},
                 pinned ? HostMemory::pinned : HostMemory::pageable};
    before += values;
  }
}

/// FlexGen divides each layer's cache by heads. Here whole layers make up the same shares, evenly spread.
void place_caches(const Graph& graph, const Percents& shares, std::vector<Home>& homes) {
  Percents owed{};
  for (const Operation& operation : graph.operations) {
    if (operation.cache == no_tensor) continue;
    for (const Tier tier : {Tier::gpu, Tier::ram, Tier::disk}) owed[tier] += shares[tier];
    const auto most = std::ranges::max_element(owed);
    *most -= 100;
    homes[operation.cache] = {{static_cast<Tier>(most - owed.begin())}, HostMemory::pageable};
  }
}

Placement place(const Graph& graph, const Batch& batch, const FlexGenOptions& options) {
  std::vector<Home> homes(graph.tensors.size());
  for (const Stage& stage : stages_of(graph, true)) place_stage(graph, stage, options, homes);
  place_caches(graph, options.cache, homes);
  Placement placement =
      place_each(graph, batch, [&](TensorId id, std::int32_t /*slice*/) { return homes[id]; });
  placement.hidden.assign(batch.slices(), tier_at(50, options.hidden));
  return placement;
}

/// A slot is one stage on one slice. It starts the next loads, computes, and then waits for everything.
class Slots final : public PassHooks {
 public:
  Slots(const Schedule& schedule, const Placement& placement, const FlexGenOptions& options, const Loop& loop)
      : graph_(*schedule.graph),
        batch_(schedule.batch),
        placement_(placement),
        options_(options),
        loop_(loop),
        stages_(stages_of(graph_, options.separate_layers)) {}

  Side side(Task task) override { return {attends_on_cpu(task)}; }
  bool starts_stage(std::int32_t operation) override { return stage_of(operation)->first == operation; }
  bool delays_cache_stores() override { return options_.overlap; }

  // A stage expands all its compressed weights at its start, and attention its whole cache.
  Bytes workspace(Task task) override {
    Bytes bytes = 0;
    const auto stage = stage_of(task.operation);
    for (std::int32_t index = stage->first; index < stage->end; ++index) {
      const TensorId id = graph_.operations[index].weight;
      if (id != no_tensor && !graph_.tensors[id].type.is_plain())
        bytes += types::fp16.bytes_of(graph_.tensors[id].values());
    }
    const TensorId cache = graph_.operations[task.operation].cache;
    if (cache == no_tensor || !loop_.has_past()) return bytes;
    const std::int64_t values = checked_product(
        checked_product(batch_.slice_size, loop_.past(loop_.iterations)), graph_.tensors[cache].columns);
    if (attends_on_cpu(task)) return types::fp32.bytes_of(values);
    return bytes + (graph_.tensors[cache].type.is_plain() ? 0 : types::fp16.bytes_of(values));
  }

  void before(Pass& pass, Task task) override {
    const auto stage = stage_of(task.operation);
    if (task.operation != stage->first) return;
    const bool last_slice = task.slice + 1 == batch_.slices();
    const bool has_next = stage + 1 != stages_.end();
    if (task.slice == 0) fetch_weights(pass, *stage);
    if (!options_.overlap) {
      fetch_cache(pass, *stage, task.slice);
      return pass.host(HostTask::synchronize, Await::transfers);
    }
    if (task.slice == 0 && has_next) fetch_weights(pass, stage[1]);
    if (!last_slice || has_next)
      fetch_cache(pass, stage[last_slice ? 1 : 0], last_slice ? 0 : task.slice + 1);
    pass.send_caches_home();
  }

  void after(Pass& pass, Task task) override {
    if (task.operation + 1 == stage_of(task.operation)->end) pass.host(HostTask::slot, Await::everything);
  }

 private:
  std::vector<Stage>::const_iterator stage_of(std::int32_t operation) const {
    return std::ranges::upper_bound(stages_, operation, {}, &Stage::end);
  }

  bool attends_on_cpu(Task task) const {
    const TensorId cache = graph_.operations[task.operation].cache;
    return options_.cpu_attention && cache != no_tensor && loop_.tokens == 1 &&
           placement_.cache(cache, task.slice) != Tier::gpu;
  }

  static void fetch_weights(Pass& pass, const Stage& stage) {
    for (std::int32_t index = stage.first; index < stage.end; ++index) pass.fetch_weights(index, {Tier::gpu});
  }

  void fetch_cache(Pass& pass, const Stage& stage, std::int32_t slice) const {
    for (Task task{stage.first, slice}; task.operation < stage.end; ++task.operation) {
      pass.fetch_cache(task, {attends_on_cpu(task) ? Tier::ram : Tier::gpu});
    }
  }

  const Graph& graph_;
  Batch batch_;
  const Placement& placement_;
  const FlexGenOptions& options_;
  const Loop& loop_;
  std::vector<Stage> stages_;
};

void check_options(const EngineRequest& request, const FlexGenOptions& options, EngineRun& run) {
  run.warnings = options.args.warnings();
  if (std::ranges::max(options.hidden) < 100) {
    run.refusal =
        "FlexGen keeps all activations in one tier, so the last two numbers of --percent must be 100 0, 0 "
        "100 or 0 0";
  } else if (std::ranges::max(options.cache) < 100 && !request.model->kv_type.is_plain()) {
    run.refusal = "FlexGen cannot compress a cache that --percent divides among tiers";
  }
  if (options.cpu_attention && options.cache[Tier::gpu] == 100) {
    run.warnings.emplace_back(
        "--cpu-cache-compute copies a cache that is all on the GPU to RAM for every token, which is not "
        "modelled");
  }
  if (request.scenario.engine.config)
    run.warnings.emplace_back("FlexGen has only flags, so engine.config is not used");
  if (request.machine.gpus.size() > 1) run.assumptions.emplace_back("FlexGen uses only the first GPU.");
}

EngineRun run_flexgen(const EngineRequest& request) {
  require_gpu(request);
  if (request.model->family != "opt") {
    throw bad_input(
        "model.name",
        fmt::format("FlexGen runs only OPT models, and {} is not one", in_quotes(request.model->name)),
        "Name an OPT model, or another engine.");
  }
  const FlexGenOptions options(request.scenario.engine);
  const Job& job = request.scenario.job;
  const std::int64_t batches =
      options.args
          .integer("--num-gpu-batches", 1, max_steps / 4 / std::ssize(request.model->graph.operations))
          .value_or(1);
  const Workload work = workload_of(job, ceil_div(job.batch, batches));
  EngineRun run{{std::make_shared<const Graph>(flexgen_graph(*request.model)), work.batch, true}};
  check_options(request, options, run);
  Schedule& schedule = run.schedule;
  schedule.execution = {.library = KernelLibrary::flexgen, .one_issuer = true};
  schedule.execution.eager = {.expands_weights = true, .copy_threads = options.overlap};

  Placement placement = place(*schedule.graph, work.batch, options);
  use_page_cache(*schedule.graph, work, request.machine, relay_bytes, placement, run);
  Layout layout(schedule, request.machine, work, placement);
  for (const Loop& loop : work.loops) {
    Slots slots(schedule, placement, options, loop);
    write_pass(schedule, layout, placement, loop,
               {.hooks = &slots, .routes = {.pins_first = true, .one_pool = true}, .launch = Launch::python});
  }
  layout.reserve({Tier::ram}, Role::other, relay_bytes - layout.working_bytes({Tier::ram}));
  layout.reserve({Tier::ram}, Role::other, pinned_slack(schedule));
  return run;
}

}  // namespace

Engine flexgen() {
  return {"flexgen", prepare_flexgen, run_flexgen, flexgen_changes, &flexgen_planning};
}

}  // namespace spillcast::pytorch
