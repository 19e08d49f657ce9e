#pragma once

#include <limits>
#include <vector>

#include "sim/scenario/job.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// A job as passes through a graph, before anything is placed.
struct Workload {
  Batch batch;
  std::vector<Loop> loops;
  /// The most positions that a sequence's cache holds.
  std::int64_t positions = 0;
  bool plain_attention = false;
  /// Slices that pass through the whole model together, ahead of the next so many; 0 is all. In a pipeline,
  /// such waves keep several GPUs busy at once, but each wave streams the spilled weights again.
  std::int32_t wave_slices = 0;

  std::int64_t most_tokens() const;
};

/// The part of a batch that the first wave holds.
Batch wave_of(const Batch& batch, std::int32_t wave_slices);

/// Some layers of a graph.
struct Layers {
  std::int32_t first = 0;
  std::int32_t end = std::numeric_limits<std::int32_t>::max();

  bool has(std::int32_t layer) const { return layer >= first && layer < end; }
};

/// With a prompt, the prefill writes the first token. `slice` is cut down to the batch.
/// A pass reads at most `most_tokens` of each sequence's prompt.
Workload workload_of(const Job& job, std::optional<std::int64_t> slice,
                     std::optional<std::int64_t> most_tokens = {});

/// Cuts the head's matrix into tiles no larger than a block's largest matrix, so that streaming it needs no
/// more room than the rest. They depend on the graph alone, which keeps results the same under every plan.
class Tiling {
 public:
  explicit Tiling(const Graph& graph);

  /// At least one.
  std::vector<Tile> tiles(const Operation& operation) const;
  /// The size of the operation's largest tile.
  Bytes piece_bytes(const Operation& operation) const;

 private:
  std::int64_t tile_rows(const Operation& operation) const;

  const Graph& graph_;
  Bytes tile_bytes_;
};

/// The state that passes from one layer to the next.
Bytes hidden_bytes(const Graph& graph, std::int64_t sequences, std::int64_t tokens);

/// The score matrix and its softmax, which attention that is not fused holds in memory.
Bytes score_bytes(const Graph& graph, const Operation& attention, std::int64_t sequences, const Loop& loop);

/// For each tensor, the index of the last operation that uses it.
std::vector<std::int32_t> last_uses(const Graph& graph);

}  // namespace spillcast
