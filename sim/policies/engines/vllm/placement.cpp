#include "sim/policies/engines/vllm/placement.hpp"

#include <algorithm>

#include "base/bisect.hpp"
#include "sim/policies/split/tensor_shard.hpp"
#include "sim/policies/working_memory.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::pytorch {
namespace {

/// Sampling sorts the logits of every sequence, and holds about this many fp32 arrays of their size.
constexpr std::int64_t sampler_copies = 9;
constexpr std::int64_t longest_ever = std::int64_t{1} << 30;

/// vLLM joins some of a checkpoint's matrices into one tensor, which is offloaded whole.
std::string joined_name(const Tensor& tensor) {
  std::string name = tensor.stored_as;
  if (const std::size_t experts = name.find(".experts."); experts != std::string::npos) {
    return name.substr(0, experts) +
           (tensor.name.find("down") == std::string::npos ? ".experts.w13_" : ".experts.w2_") +
           (tensor.name.ends_with("bias") ? "bias" : "weight");
  }
  for (const std::string_view part : {".q_proj.", ".k_proj.", ".v_proj.", ".gate_proj.", ".up_proj."}) {
    const std::size_t start = name.find(part);
    if (start != std::string::npos)
      name.replace(start, part.size(), part[2] == '_' ? ".qkv_proj." : ".gate_up_proj.");
  }
  return name;
}

bool is_named(const std::string& name, const std::vector<std::string>& parts) {
  return parts.empty() || std::ranges::any_of(parts, [&](const std::string& part) {
           return ("." + name + ".").find("." + part + ".") != std::string::npos;
         });
}

/// One sequence's cache in the layers of one GPU.
Bytes sequence_bytes(const Graph& graph, std::int64_t positions, std::int32_t device, std::int32_t gpus) {
  Bytes bytes = 0;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.per == Rows::position && device_of(graph, tensor.layer, gpus) == device)
      bytes = checked_sum(bytes, cache_bytes(tensor, 1, positions));
  }
  return bytes;
}

/// The peak of the dummy pass that vLLM measures.
Bytes step_bytes(const Graph& graph, const VllmOptions& options) {
  const Workload largest = workload_of({.prompt = options.most_batched_tokens}, {});
  const Bytes logits = types::fp32.bytes_of(options.tensor_ways * graph.tensors[graph.logits].columns);
  return std::max(WorkingMemory(graph, largest, Tier::gpu, false).scratch(),
                  checked_product(sampler_copies * options.most_sequences, logits));
}

}  // namespace

std::int32_t device_of(const Graph& graph, std::int32_t layer, std::int32_t gpus) {
  return (std::clamp(layer, 1, graph.blocks) - 1) * gpus / graph.blocks;
}

RankGraph rank_graph(const EngineRequest& request, const VllmOptions& options) {
  if (options.stages * options.tensor_ways == 1) return {request.graph()};
  const Graph& whole = request.model->graph;
  Shard shard = options.tensor_ways > 1 ? tensor_shard(whole, options.tensor_ways) : Shard{whole};
  if (options.stages > 1) untie_layers(shard.graph);
  return {std::make_shared<const Graph>(std::move(shard.graph)), std::move(shard.partials)};
}

std::vector<bool> offloaded_tensors(const Graph& graph, const VllmOptions& options) {
  std::vector<bool> offloaded(graph.tensors.size());
  std::vector<Bytes> taken(options.stages);
  std::vector<std::string> last_taken;
  for (std::size_t id = 0; id < offloaded.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.is_weight() || tensor.layer < 1 || tensor.layer > graph.blocks) continue;
    const std::string name = joined_name(tensor);
    if (!is_named(name, options.offloaded_names)) continue;
    if (options.group_size > 0) {
      offloaded[id] =
          (tensor.layer - 1) % options.group_size >= options.group_size - options.offloaded_in_group;
      continue;
    }
    Bytes& so_far = taken[device_of(graph, tensor.layer, options.stages)];
    const bool has_room = so_far < options.offload_bytes;
    offloaded[id] = has_room || std::ranges::count(last_taken, name) > 0;
    if (offloaded[id]) so_far += tensor.bytes;
    if (has_room)
      last_taken = {name, last_taken.empty() ? name : last_taken.front()};  // a weight and its bias
  }
  return offloaded;
}

CachePlan plan_cache(const EngineRequest& request, const Graph& graph, const VllmOptions& options,
                     const std::vector<bool>& offloaded) {
  const std::int64_t positions = workload_of(request.scenario.job, {}).positions;
  CachePlan plan{
      .step_bytes = step_bytes(graph, options), .longest = longest_ever, .sequences = options.most_sequences};
  std::vector<Bytes> resident(options.stages);
  std::vector<Bytes> streamed(graph.blocks + 2);
  for (std::size_t id = 0; id < offloaded.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    (offloaded[id] ? streamed[tensor.layer] : resident[device_of(graph, tensor.layer, options.stages)]) +=
        home_bytes(tensor.bytes);
  }
  if (!options.maps_weights)
    plan.step_bytes +=
        std::min<std::int64_t>(options.prefetch_layers, graph.blocks) * std::ranges::max(streamed);
  for (std::int32_t device = 0; device < options.stages; ++device) {
    const Capacity& memory = request.machine.unified()
                                 ? request.machine.ram
                                 : card_of(options.execution, request.machine, device).memory;
    // Until 2025-06 the budget had to cover the CUDA context too.
    const Bytes context = request.scenario.engine.since(2025, 6) ? 0 : memory.runtime;
    const Bytes budget =
        std::min(static_cast<Bytes>(options.utilization * static_cast<double>(memory.total)) - context,
                 memory.usable());
    const Bytes cache = plan.cache_bytes.emplace_back(
        options.cache_bytes.value_or(budget - resident[device] - plan.step_bytes));
    const auto bytes_of = [&](std::int64_t length) {
      return sequence_bytes(graph, length, device, options.stages);
    };
    plan.longest =
        last_passing(0, plan.longest + 1, [&](std::int64_t length) { return bytes_of(length) <= cache; });
    plan.sequences =
        std::min(plan.sequences, std::max<Bytes>(cache, 0) / std::max<Bytes>(bytes_of(positions), 1));
  }
  return plan;
}

}  // namespace spillcast::pytorch
