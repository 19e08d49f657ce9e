#pragma once

#include <string>

#include "sim/model/graph.hpp"

namespace spillcast {

/// Scales the quantised matrices, or all of them if none is, so that the weights take exactly `size`.
/// Throws bad input if no type could give that size.
void fit_weights_to_size(Graph& graph, Bytes size);

/// The common format whose files have about that many bits for each parameter.
std::string_view format_near(double bits);

}  // namespace spillcast
