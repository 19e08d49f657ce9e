#pragma once

#include "sim/model/graph.hpp"

namespace spillcast {

/// Drops the operations and tensors that the output does not need, and groups the rest in layers. A layer
/// starts where few activations are alive, so a residual or inception block is one layer.
void arrange_network(Graph& graph);

}  // namespace spillcast
