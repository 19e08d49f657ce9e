#pragma once

#include "sim/policies/engines/argparse.hpp"
#include "sim/policies/engines/engine.hpp"
#include "sim/policies/pass_writer.hpp"

/// What the engines that are written on PyTorch have in common.
namespace spillcast::pytorch {

// Preparing. A flag wins over the scenario's own key, with a warning where the two differ.

/// Charges the GPU what PyTorch held at start-up on the engine's date.
void choose_runtime(Scenario& scenario);
/// The scenario's own model wins, since a flag may name it by an alias or by a path on another machine.
void take_model(Scenario& scenario, const std::optional<TypedName>& name);
void take_count(Scenario& scenario, std::string_view key, std::int64_t& count,
                std::optional<std::int64_t> flag);
void take_type(Scenario& scenario, std::string_view key, std::optional<TypedName>& type,
               const TypedName& flag);
/// For "float16", "torch.bfloat16" or "auto". It leaves quantised weights as they are.
void take_dtype(Scenario& scenario, const TypedName& dtype);

// Scheduling.

/// Throws bad input on a machine without one.
void require_gpu(const EngineRequest& request);
/// For a flag that asks for GPUs. Throws bad input if the machine has fewer.
void require_gpus(const ArgParse& args, std::string_view flag, std::int64_t asked, std::int64_t present);
/// Warns of each key of `table` that is not among `known`, which has spaces between them.
void warn_of_other_keys(const Field& table, std::string_view known, std::vector<std::string>& warnings);
/// An object without `keys`, which have spaces between them.
Value without_keys(const Value& table, std::string_view keys);

/// Makes the head score every token of a prompt, and not only the last.
void score_every_token(Graph& graph);
/// The product that gives the logits.
std::int32_t head_of(const Graph& graph);

/// An empty schedule for a model of the transformers library, as that was on the engine's date.
Schedule transformers_schedule(const EngineRequest& request, Workload& work,
                               std::optional<bool> fused_attention = {});
/// What such a model's operators hold beside their operands.
Bytes transformers_workspace(const Schedule& schedule, const Loop& loop, Task task);

/// PyTorch rounds each pinned allocation up to a power of two. This is what that adds to the weights.
Bytes pinned_slack(const Schedule& schedule);
/// Files that are mapped stay in the page cache if all of them fit in what `other_bytes` and the homes in
/// RAM leave. They then count as pageable RAM.
void use_page_cache(const Graph& graph, const Workload& work, const Machine& machine, Bytes other_bytes,
                    Placement& placement, EngineRun& run);

}  // namespace spillcast::pytorch
