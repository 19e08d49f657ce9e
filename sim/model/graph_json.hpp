#pragma once

#include "base/field.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

/// Members that have their default value are left out. The document that embeds it carries the version.
Value graph_to_json(const Graph& graph);

/// Throws bad input unless the result passes `check_graph`.
Graph graph_from_json(const Field& field);

}  // namespace spillcast
