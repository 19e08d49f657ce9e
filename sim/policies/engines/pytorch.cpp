#include "sim/policies/engines/pytorch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "sim/schedule/sizes.hpp"

namespace spillcast::pytorch {
namespace {

void warn_of_override(Scenario& scenario, std::string_view key, const std::string& value) {
  if (scenario.given(key))
    scenario.warnings.push_back(fmt::format("{}: the engine's own settings make it {}.", key, value));
}

/// The month in which transformers first used PyTorch's fused attention for a family; empty if it does not.
std::optional<Month> fused_since(std::string_view family) {
  if (family == "bloom" || family == "gptj" || family == "gpt_oss") return {};
  if (family == "opt") return Month{2024, 10};
  return family == "gpt2" || family == "gpt_neox" ? Month{2024, 6} : Month{2023, 12};
}

}  // namespace

void choose_runtime(Scenario& scenario) {
  // PyTorch 1.13 made CUDA load kernels on first use.
  if (!scenario.machine.runtime && !scenario.engine.since(2022, 11))
    scenario.machine.runtime = Runtime::pytorch_eager;
}

void take_model(Scenario& scenario, const std::optional<TypedName>& name) {
  if (name && scenario.model.name.text.empty()) scenario.model.name = *name;
}

void take_count(Scenario& scenario, std::string_view key, std::int64_t& count,
                std::optional<std::int64_t> flag) {
  if (!flag) return;
  if (count != *flag) warn_of_override(scenario, key, std::to_string(*flag));
  count = *flag;
  scenario.mark_given(key);
}

void take_type(Scenario& scenario, std::string_view key, std::optional<TypedName>& type,
               const TypedName& flag) {
  if (type && find_data_type(type->text) != find_data_type(flag.text))
    warn_of_override(scenario, key, printable(flag.text));
  type = flag;
  scenario.mark_given(key);
}

void take_dtype(Scenario& scenario, const TypedName& dtype) {
  const std::string name = lower_case(dtype.text.substr(dtype.text.rfind('.') + 1));
  if (name == "auto") return;
  const std::optional<DataType> type = find_data_type(name == "half"    ? "fp16"
                                                      : name == "float" ? "fp32"
                                                                        : name);
  if (!type || !type->is_plain()) {
    throw bad_input(dtype.where, "unknown type " + in_quotes(dtype.text),
                    "Use auto, float16, bfloat16 or float32.");
  }
  std::optional<TypedName>& weights = scenario.model.weights;
  const std::optional<DataType> stated = weights ? find_data_type(weights->text) : type;
  if (stated && stated->is_plain())
    take_type(scenario, "model.weights", weights, {std::string(type->name), dtype.where});
}

void require_gpu(const EngineRequest& request) {
  if (!request.machine.gpus.empty()) return;
  throw bad_input("machine.gpu", request.scenario.engine.name->text + " is modelled only on a GPU",
                  "Name a GPU, or choose an engine that runs on the CPU, such as llama.cpp.");
}

void require_gpus(const ArgParse& args, std::string_view flag, std::int64_t asked, std::int64_t present) {
  if (asked <= present) return;
  throw args.error(flag, fmt::format("it needs {} GPUs, and the machine has {}", asked, present),
                   "Set machine.gpu_count, or ask for fewer.");
}

void warn_of_other_keys(const Field& table, std::string_view known, std::vector<std::string>& warnings) {
  const std::vector<std::string_view> names = split(known, ' ');
  for (const auto& [key, member] : table.members()) {
    if (std::ranges::count(names, key) > 0) continue;
    warnings.push_back(fmt::format("{}: {} is not modelled, and is taken to have no effect", member.where(),
                                   in_quotes(key)));
  }
}

Value without_keys(const Value& table, std::string_view keys) {
  const std::vector<std::string_view> dropped = split(keys, ' ');
  Value kept = Value::object();
  for (std::size_t index = 0; index < table.keys().size(); ++index) {
    if (std::ranges::count(dropped, table.keys()[index]) == 0)
      kept.append(table.keys()[index], table.items()[index]);
  }
  return kept;
}

void score_every_token(Graph& graph) {
  for (Tensor& tensor : graph.tensors) {
    if (tensor.per == Rows::sequence) tensor.per = Rows::token;
  }
}

std::int32_t head_of(const Graph& graph) {
  return static_cast<std::int32_t>(graph.operations.size()) - 2;
}

Schedule transformers_schedule(const EngineRequest& request, Workload& work,
                               std::optional<bool> fused_attention) {
  const EngineSpec& engine = request.scenario.engine;
  const std::optional<Month> fused = fused_since(request.model->family);
  if (!request.scenario.given("job.attention")) {
    work.plain_attention = !fused_attention.value_or(fused && engine.since(fused->year, fused->month));
  }
  Schedule schedule{request.graph(), work.batch, work.plain_attention};
  if (!engine.since(2024, 9)) {
    Graph graph = request.model->graph;
    score_every_token(graph);
    schedule.graph = std::make_shared<const Graph>(std::move(graph));
  }
  schedule.execution = {.library = KernelLibrary::transformers, .one_issuer = true};
  schedule.execution.eager.repeats_kv_heads = work.plain_attention || !engine.since(2025, 7);
  return schedule;
}

Bytes transformers_workspace(const Schedule& schedule, const Loop& loop, Task task) {
  const Graph& graph = *schedule.graph;
  const Operation& operation = graph.operations[task.operation];
  if (operation.weight != no_tensor && schedule.execution.eager.expands_weights) {
    const Tensor& weight = graph.tensors[operation.weight];
    return weight.type.is_plain() ? 0 : types::fp16.bytes_of(weight.values());
  }
  if (operation.kind != OperationKind::attention) return 0;
  const std::int64_t sequences = schedule.batch.sequences_in(task.slice);
  // The softmax is done in fp32, which takes as much again as the scores and their softmax.
  const Bytes scores = schedule.plain_attention ? score_bytes(graph, operation, sequences, loop) : 0;
  if (operation.cache == no_tensor) return scores;
  // Appending copies the layer's keys, and then its values.
  const Bytes cache = cache_bytes(graph.tensors[operation.cache], sequences, loop.past(loop.iterations));
  const std::int64_t group = operation.attributes.heads / operation.attributes.kv_heads;
  return checked_sum(scores, group > 1 && schedule.execution.eager.repeats_kv_heads
                                 ? checked_product(cache, group)
                                 : cache / 2);
}

Bytes pinned_slack(const Schedule& schedule) {
  Bytes slack = 0;
  for (const Range& home : schedule.homes) {
    const bool pinned =
        schedule.tier_of(home) == Tier::ram && is_pinned(schedule.buffers[home.buffer].backing);
    if (!pinned || !schedule.graph->tensors[home.tensor].is_weight()) continue;
    slack += static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(home.bytes))) - home.bytes;
  }
  return schedule.memories.front().tier == Tier::gpu ? slack : 0;
}

void use_page_cache(const Graph& graph, const Workload& work, const Machine& machine, Bytes other_bytes,
                    Placement& placement, EngineRun& run) {
  ByTier<Bytes> held{};
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.is_weight()) held[placement.weight(id)] += tensor.bytes;
    for (std::int32_t slice = 0; tensor.per == Rows::position && slice < work.batch.slices(); ++slice) {
      Bytes& total = held[placement.cache(id, slice)];
      total = checked_sum(total, cache_bytes(tensor, work.batch.sequences_in(slice), work.positions));
    }
  }
  if (held[Tier::disk] == 0 || held[Tier::disk] + held[Tier::ram] + other_bytes > machine.ram.usable())
    return;
  for (std::size_t entry = 0; entry < placement.homes.size(); ++entry) {
    if (placement.entries[entry] != Tier::disk) continue;
    placement.entries[entry] = Tier::ram;
    placement.homes[entry] = {{Tier::ram}, HostMemory::mmap};
  }
  run.assumptions.push_back(
      fmt::format("The {} on the disk fit in free RAM, so they are read from the page cache.",
                  format_size(held[Tier::disk])));
}

}  // namespace spillcast::pytorch
