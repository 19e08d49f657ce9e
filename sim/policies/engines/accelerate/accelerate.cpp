#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/policies/engines/accelerate/device_map.hpp"
#include "sim/policies/engines/accelerate/space.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::pytorch {
namespace {

/// The arguments of `from_pretrained` that are read, or that bear only on loading.
constexpr std::string_view known_keys =
    "device_map max_memory dtype torch_dtype load_in_8bit load_in_4bit attn_implementation offload_folder "
    "offload_state_dict offload_buffers low_cpu_mem_usage trust_remote_code use_safetensors cache_dir "
    "revision token";

/// Where each operation runs: with its block's or its own weights, and on the first GPU if those are
/// offloaded.
std::vector<Side> sides_of(const Graph& graph, const std::vector<Place>& places) {
  std::optional<std::int32_t> main_gpu;
  for (std::size_t id = 0; id < places.size(); ++id) {
    if (graph.tensors[id].is_weight() && places[id].tier == Tier::gpu)
      main_gpu = std::min(main_gpu.value_or(max_gpus), places[id].device);
  }
  std::vector<Side> sides;
  Side side{!main_gpu, main_gpu.value_or(0)};
  for (const Operation& operation : graph.operations) {
    if (operation.weight != no_tensor && main_gpu) {
      side.device = places[operation.weight].tier == Tier::gpu ? places[operation.weight].device : *main_gpu;
    }
    sides.push_back(side);
  }
  return sides;
}

/// Just before a module runs, its tensors are copied in one by one, on the stream that computes.
class ModuleHooks final : public PassHooks {
 public:
  ModuleHooks(const Schedule& schedule, const Placement& placement, const std::vector<Side>& sides,
              const Loop& loop, const EngineSpec& engine)
      : schedule_(schedule),
        graph_(*schedule.graph),
        placement_(placement),
        sides_(sides),
        loop_(loop),
        empties_cache_(engine.since(2023, 7)) {
    const Place first = placement.homes.front().place;
    hooked_ = std::ranges::any_of(placement.homes, [&](const Home& home) { return home.place != first; });
  }

  Side side(Task task) override { return sides_[task.operation]; }
  bool sends_whole(std::int32_t operation) override {
    return graph_.operations[operation].kind != OperationKind::expert_matmul;
  }
  Bytes workspace(Task task) override { return transformers_workspace(schedule_, loop_, task); }

  void before(Pass& pass, Task task) override {
    const Operation& operation = graph_.operations[task.operation];
    if (!hooked_ || operation.weight == no_tensor) return;
    // Each expert that is called is a module.
    const double modules = sends_whole(task.operation)
                               ? 1
                               : choice_of(graph_, operation, graph_.tensors[operation.weight],
                                           schedule_.batch.sequences, loop_.tokens)
                                     .expected;
    const bool copied = !sides_[task.operation].cpu && placement_.weight(operation.weight) != Tier::gpu;
    for (std::int64_t module = std::llround(modules); module > 0; --module) {
      pass.host(HostTask::module_hook);
      if (copied && empties_cache_) pass.host(HostTask::reallocate, Await::compute);
    }
  }

  void after(Pass& pass, Task task) override {
    if (task.operation + 1 == std::ssize(graph_.operations))
      pass.host(HostTask::next_token, Await::everything);
  }

 private:
  const Schedule& schedule_;
  const Graph& graph_;
  const Placement& placement_;
  const std::vector<Side>& sides_;
  const Loop& loop_;
  bool empties_cache_;
  /// A model on one device gets no hooks.
  bool hooked_ = false;
};

EngineConfig config_of(const EngineSpec& engine) {
  return engine.config.value_or(EngineConfig{Value::object(), "engine.config"});
}

void prepare(Scenario& scenario) {
  choose_runtime(scenario);
  const EngineConfig settings = config_of(scenario.engine);
  const Field config(settings.value, settings.where);
  for (const auto& [key, type] : {std::pair{"load_in_8bit", "int8"}, {"load_in_4bit", "nf4"}}) {
    const std::optional<Field> flag = config.find(key);
    if (flag && flag->flag())
      take_type(scenario, "model.weights", scenario.model.weights, {type, flag->where()});
  }
  for (const char* key : {"torch_dtype", "dtype"}) {
    if (const std::optional<Field> dtype = config.find(key))
      take_dtype(scenario, {dtype->text(), dtype->where()});
  }
  // The cache has the type that the model computes in.
  const std::optional<TypedName>& weights = scenario.model.weights;
  if (!scenario.model.kv && weights && find_data_type(weights->text) == types::fp32)
    scenario.model.kv = weights;
}

void note_limits(const EngineRequest& request, const Field& config, EngineRun& run) {
  run.warnings = ArgParse(command_line_of(request.scenario.engine), {}).warnings();
  warn_of_other_keys(config, known_keys, run.warnings);
  if (!config.find("device_map")) run.assumptions.emplace_back("The device_map is \"auto\" (engine.config).");
  const std::optional<DataType> type = find_data_type(request.model->weights);
  if (!type || !type->is_plain()) {
    run.warnings.push_back(
        fmt::format("{} weights are timed as tuned kernels; bitsandbytes is slower, and is not modelled",
                    request.model->weights));
  }
}

EngineRun run_accelerate(const EngineRequest& request) {
  const EngineConfig settings = config_of(request.scenario.engine);
  const Field config(settings.value, settings.where);
  const std::optional<Field> attention = config.find("attn_implementation");
  Workload work = workload_of(request.scenario.job, {});
  EngineRun run{transformers_schedule(
      request, work, attention ? std::optional(attention->text() != "eager") : std::nullopt)};
  note_limits(request, config, run);
  Schedule& schedule = run.schedule;
  const Graph& graph = *schedule.graph;

  std::vector<Place> places = map_devices(request, config);
  const std::vector<Side> sides = sides_of(graph, places);
  std::int32_t gpus = 1;
  for (std::size_t index = 0; index < sides.size(); ++index) {
    const TensorId cache = graph.operations[index].cache;
    if (cache != no_tensor)
      places[cache] = sides[index].cpu ? Place{Tier::ram} : Place{Tier::gpu, sides[index].device};
    gpus = std::max(gpus, sides[index].device + 1);
  }
  Placement placement = place_each(graph, work.batch, [&](TensorId id, std::int32_t /*slice*/) {
    return Home{places[id], HostMemory::pageable};
  });
  placement.input = sides.front().cpu ? Place{Tier::ram} : Place{Tier::gpu, sides.front().device};
  use_page_cache(graph, work, request.machine, 0, placement, run);
  Layout layout(schedule, request.machine, work, placement, HostMemory::pageable, gpus);
  for (const Loop& loop : work.loops) {
    ModuleHooks hooks(schedule, placement, sides, loop, request.scenario.engine);
    write_pass(schedule, layout, placement, loop,
               {.on_demand = true, .hooks = &hooks, .routes = {.one_pool = true}, .launch = Launch::python});
  }
  return run;
}

/// An automatic map leaves no room for the cache, so the usual cure is a lower limit for each GPU.
std::vector<std::vector<Change>> changes(const EngineRequest& request) {
  std::vector<Change> series;
  const Machine& machine = request.machine;
  for (std::int64_t percent = 90; percent > 0 && first_tier(machine) == Tier::gpu; percent -= 10) {
    Value limits = Value::object();
    for (std::size_t device = 0; device < machine.gpus.size(); ++device) {
      limits.set(std::to_string(device),
                 fmt::format("{}MiB",
                             std::max<Bytes>(0, machine.gpus[device].memory.usable() / mib * percent / 100)));
    }
    limits.set("cpu", fmt::format("{}MiB", std::max<Bytes>(0, machine.ram.usable() / mib)));
    Value config = config_of(request.scenario.engine).value;
    config.set("device_map", "auto").set("max_memory", limits);
    series.push_back({fmt::format("Let weights take {}% of the free GPU memory", percent),
                      {{"engine.config", to_json(config, 0)}}});
  }
  return {series};
}

}  // namespace

Engine accelerate() {
  return {"accelerate", prepare, run_accelerate, changes, &accelerate_planning};
}

}  // namespace spillcast::pytorch
