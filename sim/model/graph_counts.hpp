#pragma once

#include "sim/model/graph.hpp"

namespace spillcast {

struct GraphCounts {
  /// A tied embedding counts once.
  std::int64_t parameters = 0;
  /// Leaves out the routed experts that one token skips.
  std::int64_t active_parameters = 0;
  Bytes weight_bytes = 0;
  /// The routed experts' part of `weight_bytes`.
  Bytes expert_bytes = 0;
  /// Over all layers, before any window fills.
  Bytes kv_bytes_per_token = 0;
};

GraphCounts count_graph(const Graph& graph);

}  // namespace spillcast
