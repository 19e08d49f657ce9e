#pragma once

#include <string>

#include "sim/model/graph.hpp"

namespace spillcast {

/// Throws bad input unless every operation agrees with the shapes and types of its tensors, and reads only
/// what an earlier one wrote. If the graph is also executable, no kernel that runs it can leave its tensors,
/// given token ids within the embedding and positions within any table of them.
void check_graph(const Graph& graph, const std::string& where);

}  // namespace spillcast
