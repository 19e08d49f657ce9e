#pragma once

#include "sim/policies/engines/vllm/options.hpp"

namespace spillcast::pytorch {

/// The GPU that runs a layer: each takes an equal run of blocks.
std::int32_t device_of(const Graph& graph, std::int32_t layer, std::int32_t gpus);

/// What one GPU of each stage computes.
struct RankGraph {
  std::shared_ptr<const Graph> graph;
  std::vector<Partial> partials;
};

RankGraph rank_graph(const EngineRequest& request, const VllmOptions& options);

/// Indexed by tensor: whether vLLM keeps it in RAM.
std::vector<bool> offloaded_tensors(const Graph& graph, const VllmOptions& options);

/// What vLLM works out at start-up, for the GPU whose cache holds fewest tokens.
struct CachePlan {
  /// For each GPU, what is left for the cache, and what the largest step needs beside it.
  std::vector<Bytes> cache_bytes;
  Bytes step_bytes = 0;
  /// The longest single sequence, and how many of the job's sequences fit at once.
  std::int64_t longest = 0;
  std::int64_t sequences = 0;
};

CachePlan plan_cache(const EngineRequest& request, const Graph& graph, const VllmOptions& options,
                     const std::vector<bool>& offloaded);

}  // namespace spillcast::pytorch
