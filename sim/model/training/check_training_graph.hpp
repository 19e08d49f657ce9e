#pragma once

#include <string>

#include "sim/model/graph.hpp"

namespace spillcast {

/// For a training graph from a file: every reference and size is in range, so that it can be verified,
/// timed and traced. That does not prove its kernels safe to run. Throws bad input that names `where`.
void check_training_graph(const Graph& graph, const std::string& where);

}  // namespace spillcast
