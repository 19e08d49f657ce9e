#pragma once

#include <vector>

#include "sim/model/graph.hpp"

namespace spillcast {

/// For each operation, the first that does the same work on tensors of the same shapes and types. Layers
/// repeat, so a model has few distinct ones. Only the same place in the last few layers is looked at.
std::vector<std::int32_t> first_alike(const Graph& graph);

}  // namespace spillcast
