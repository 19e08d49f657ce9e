#pragma once

#include <string>

#include "sim/model/graph.hpp"

namespace spillcast {

/// `check_graph` for the forward pass of a network that takes samples.
void check_network(const Graph& graph, const std::string& where);

}  // namespace spillcast
