#pragma once

#include <span>
#include <vector>

#include "sim/model/graph.hpp"

namespace spillcast {

/// Where one tensor of a training graph's forward pass is made and used, as indices of operations.
struct Lifetime {
  /// -1 for a tensor that is no activation of the forward pass.
  std::int32_t made = -1;
  std::int32_t last_forward_use = -1;
  /// -1 unless it is saved for the backward pass.
  std::int32_t first_later_use = -1;

  bool saved() const { return first_later_use >= 0; }
};

/// Indexed by tensor.
std::vector<Lifetime> lifetimes_of(const Graph& graph);

/// By tensor: what stays when only tensors that leave a segment of `layers` layers do. What the last
/// segment makes would be needed again at once, so it stays too, as do the batch and its statistics.
std::vector<bool> checkpoints(const Graph& graph, std::int32_t layers);

/// The forward operations, in order, that make `tensor` again from what is `available`.
std::vector<std::int32_t> operations_behind(const Graph& graph, std::span<const Lifetime> lifetimes,
                                            TensorId tensor, const std::vector<bool>& available);

/// The graph in which the backward pass reads only `kept` tensors of the forward pass. Any other is computed
/// again, once, when it is first needed.
Graph with_recomputation(const Graph& graph, std::vector<bool> kept);

}  // namespace spillcast
