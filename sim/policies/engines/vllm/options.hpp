#pragma once

#include "sim/policies/engines/pytorch.hpp"

namespace spillcast::pytorch {

/// The flags of `vllm serve`, or the arguments of its `LLM` class, with the defaults of the build's date.
struct VllmOptions {
  explicit VllmOptions(const EngineRequest& request);

  ArgParse args;
  /// The V1 engine.
  bool v1 = true;
  /// Kernels read offloaded weights over the link, where they lie.
  bool maps_weights = true;
  bool cuda_graphs = true;
  /// Layers are divided among so many stages, and the tensors of each among so many GPUs.
  std::int32_t stages = 1;
  std::int32_t tensor_ways = 1;
  /// How those lie in the machines.
  Execution execution;

  /// For each GPU.
  Bytes offload_bytes = 0;
  /// The last `offloaded_in_group` of every `group_size` layers are offloaded and prefetched. 0 is none.
  std::int64_t group_size = 0;
  std::int64_t offloaded_in_group = 1;
  std::int64_t prefetch_layers = 1;
  /// Parts of the names of the tensors that may be offloaded. Empty is all.
  std::vector<std::string> offloaded_names;

  double utilization = 0.9;
  std::optional<Bytes> cache_bytes;
  /// Empty is as long as the cache allows.
  std::optional<std::int64_t> longest_sequence;
  std::int64_t most_sequences = 256;
  std::int64_t most_batched_tokens = 2048;
  std::vector<std::string> warnings;
};

/// The model that the flags name.
std::optional<TypedName> vllm_checkpoint(const ArgParse& args);
void prepare_vllm(Scenario& scenario);
std::vector<std::vector<Change>> vllm_changes(const EngineRequest& request);
extern const EnginePlanning vllm_planning;

}  // namespace spillcast::pytorch
