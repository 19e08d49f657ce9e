#pragma once

#include "sim/model/architecture.hpp"

namespace spillcast {

/// The forward pass. Its tensors have shapes, but as yet no types or sizes.
Graph build_graph(const Architecture& model, bool generating);

}  // namespace spillcast
