#include "sim/policies/engines/accelerate/space.hpp"

#include <fmt/format.h>

#include <map>

#include "sim/planner/engine_space.hpp"

namespace spillcast::pytorch {
namespace {

using planner::Kind;
using planner::Point;

constexpr std::int64_t largest_batch = 1024;

struct Module {
  /// "model.layers.7.mlp"
  std::string name;
  /// "model.layers.7", or empty outside the blocks.
  std::string block;
  /// Modules of one rank go together, and a lower rank has the first claim on a fast memory.
  std::int64_t rank = 0;
};

/// The end of the part of a name that starts after `start`.
std::size_t part_end(const std::string& name, std::size_t start) {
  return std::min(name.find('.', start + 1), name.size());
}

/// The last norm is first, so that the GPU computes even if it can hold nothing else. Then come the tables
/// and the head, which may be tied and so must lie together, and the blocks.
std::vector<Module> modules_of(const Graph& graph, bool experts_last) {
  std::vector<Module> modules;
  std::map<std::string, std::size_t> known;
  for (const Tensor& tensor : graph.tensors) {
    if (!tensor.is_weight()) continue;
    const std::string& name = tensor.stored_as;
    Module module{name.substr(0, name.rfind('.')), "", tensor.layer > 0 && tensor.rows == 1 ? 0 : 1};
    if (tensor.name.starts_with("output.")) module.rank = 1;
    if (tensor.layer >= 1 && tensor.layer <= graph.blocks) {
      const std::size_t block_end = part_end(name, name.find(fmt::format(".{}.", tensor.layer - 1)));
      const bool late = experts_last && tensor.role == Role::expert;
      module = {name.substr(0, part_end(name, block_end)), name.substr(0, block_end),
                1 + tensor.layer + (late ? graph.blocks : 0)};
    }
    const auto [entry, is_new] = known.emplace(module.name, modules.size());
    if (is_new) modules.push_back(module);
    modules[entry->second].rank = std::max(modules[entry->second].rank, module.rank);
  }
  if (graph.tensors[graph.operations[head_of(graph)].weight].layer == 0 && !known.contains("lm_head"))
    modules.push_back({"lm_head", "", 1});
  return modules;
}

/// Names each block whole where it can, and the whole model where it can.
Value device_map_of(const std::vector<Module>& modules, const std::vector<Value>& devices) {
  const auto same = [&](const Module& one, const Module& other) {
    const Value& first = devices[one.rank];
    return first.text() == devices[other.rank].text() && first.integer() == devices[other.rank].integer();
  };
  Value map = Value::object();
  if (std::ranges::all_of(modules, [&](const Module& module) { return same(module, modules.front()); }))
    return map.set("", devices.front());
  for (auto first = modules.begin(); first != modules.end();) {
    const auto end = std::find_if(first + 1, modules.end(), [&](const Module& module) {
      return first->block.empty() || module.block != first->block;
    });
    if (!first->block.empty() &&
        std::all_of(first, end, [&](const Module& one) { return same(one, *first); })) {
      map.append(first->block, devices[first->rank]);
      first = end;
    }
    for (; first != end; ++first) map.append(first->name, devices[first->rank]);
  }
  return map;
}

/// A map that names every module reads the same as JSON and as Python, which `max_memory` does not.
Kind mapped_kind(std::string name, const Situation& base, const planner::Aims& aims, Bytes margin,
                 std::int64_t gpus, bool experts_last) {
  Kind kind{std::move(name)};
  const std::vector<Module> modules = modules_of(base.model->graph, experts_last);
  const std::int64_t ranks = std::ranges::max_element(modules, {}, &Module::rank)->rank + 1;
  const auto batch = add_batch(kind, base.scenario.job, aims, largest_batch);
  // How many ranks each GPU takes, and then RAM.
  const std::size_t first_fill = kind.knobs.size();
  for (std::int64_t memory = 0; memory <= gpus; ++memory) add_fill(kind, ranks);
  const Value kept = without_keys(base.scenario.engine.config.value().value, "device_map max_memory");
  kind.situation = [=](const Point& point) {
    std::vector<Value> devices;
    for (std::int64_t gpu = 0; gpu < gpus; ++gpu)
      devices.resize(devices.size() + point[first_fill + gpu] + (gpu == 0 ? 1 : 0), gpu);
    devices.resize(devices.size() + point.back(), "cpu");
    Value config = kept;
    if (std::ssize(devices) < ranks && config.find("offload_folder") == nullptr)
      config.set("offload_folder", "offload");
    devices.resize(ranks, "disk");
    return planner::with_config(base, config.set("device_map", device_map_of(modules, devices)),
                                batch(point));
  };
  kind.fits = [at = kind.situation, margin](const Point& point) {
    return planner::fits_memories(at(point), margin);
  };
  return kind;
}

std::vector<Kind> kinds(const Situation& base, const planner::Aims& aims, Bytes margin) {
  const std::int64_t gpus = std::ssize(base.machine().gpus);
  std::vector<Kind> all;
  if (gpus > 0) all.push_back(mapped_kind("Fill the GPU with whole blocks", base, aims, margin, gpus, false));
  if (gpus > 0 && planner::has_experts(base.model->graph))
    all.push_back(mapped_kind("Offload the routed experts first", base, aims, margin, gpus, true));
  // Most builds of PyTorch have no fast CPU kernels for fp16, nor any for quantised weights.
  const std::string& weights = base.model->weights;
  if (gpus == 0 || weights == "fp32" || weights == "bf16")
    all.push_back(mapped_kind("Run on the CPU", base, aims, margin, 0, false));
  return all;
}

void complete(const Situation& situation, Scenario& scenario, std::vector<std::string>& notes) {
  EngineSpec& engine = scenario.engine;
  if (!engine.config) engine.config = EngineConfig{Value::object(), "engine.config"};
  Value& config = engine.config->value;
  if (config.find("device_map") == nullptr) config.set("device_map", "auto");
  // Left unsaid, it would be fp32 in most versions.
  const std::string& weights = situation.model->weights;
  const char* dtype = weights == "fp16" ? "float16" : weights == "bf16" ? "bfloat16" : nullptr;
  if (dtype != nullptr && config.find("dtype") == nullptr && config.find("torch_dtype") == nullptr)
    config.set(engine.since(2025, 9) ? "dtype" : "torch_dtype", dtype);
  notes.emplace_back("These are the arguments of from_pretrained: pass them as **json.load(file).");
}

}  // namespace

const EnginePlanning accelerate_planning{
    complete, kinds, [](const EngineSpec& engine) { return to_json(engine.config.value().value, 1); }};

}  // namespace spillcast::pytorch
