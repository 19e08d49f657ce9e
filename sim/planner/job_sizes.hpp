#pragma once

#include "sim/policies/workload.hpp"

namespace spillcast::planner {

/// A job's bytes, summed once so that bounding a plan takes no walk over the graph.
struct JobSizes {
  JobSizes(const Graph& graph, const Job& job);

  /// What one sequence moves in the mean pass of a loop, for the data that is spilled.
  struct Pass {
    Loop loop;
    double cache_read = 0;
    double cache_written = 0;
    /// Of the states that pass between layers, all layers together.
    double hidden = 0;
  };
  std::vector<Pass> passes;
  double blocks = 1;

  /// Weights that every pass reads whole, and the parts of them that lie after the blocks and outside them.
  double dense = 0;
  double head = 0;
  double outside_blocks = 0;
  double experts = 0;
  /// Of which a pass reads a few rows.
  double tables = 0;
  double largest_tensor = 0;
  /// The most that is streamed as one.
  double largest_piece = 0;
  double most_pieces_of_a_layer = 1;
  /// The share of the experts that one sequence can choose in its longest pass. It may pass 1.
  double expert_reach = 0;

  // For one sequence.
  double caches = 0;
  double largest_cache = 0;
  double hidden = 0;
  double scratch = 0;

  double weights() const { return dense + experts + tables; }

 private:
  void add_weights(const Graph& graph, const Workload& work);
  void add_states(const Graph& graph, const Workload& work);
};

}  // namespace spillcast::planner
