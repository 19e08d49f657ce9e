#pragma once

#include "base/field.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

inline constexpr int layer_list_version = 1;

/// The graph of a list of layers, with images of `side` pixels, or the list's own if that is 0.
Graph read_layer_list(const Field& document, std::int64_t side);

}  // namespace spillcast
