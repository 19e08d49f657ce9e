#pragma once

#include "sim/model/architecture.hpp"

namespace spillcast {

struct PassShape {
  bool generating = true;
  DataType activations = types::fp16;
  DataType kv = types::fp16;
};

/// The forward pass. Its weights have shapes, but as yet no types or sizes.
Graph build_graph(const Architecture& model, const PassShape& pass);

}  // namespace spillcast
