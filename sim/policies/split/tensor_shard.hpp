#pragma once

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// What one rank of a tensor split computes.
struct Shard {
  Graph graph;
  std::vector<Partial> partials;
};

/// Whether the graph is a language model, which alone can be cut so.
bool has_heads(const Graph& graph);

/// The part of the fullest of `ways` ranks. Each takes some heads, some of every feed-forward layer's width
/// and some of the vocabulary, so a block needs two all-reduces. Norms and routers are repeated on all.
Shard tensor_shard(const Graph& graph, std::int32_t ways);

/// Gives each layer its own copy of a weight that it shares, as a head may the embedding, for a pipeline.
void untie_layers(Graph& graph);

}  // namespace spillcast
