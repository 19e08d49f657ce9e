#pragma once

#include <string>
#include <vector>

#include "sim/model/graph.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

/// One tensor of a user's GGUF or safetensors files, as their headers describe it.
struct StoredTensor {
  std::string name;
  DataType type;
  /// Outermost first.
  std::vector<std::int64_t> shape;
  std::int32_t file = 0;
  /// From the start of the file.
  Bytes offset = 0;
  Bytes bytes = 0;
};

struct Checkpoint {
  std::vector<std::string> files;
  std::vector<StoredTensor> tensors;
};

struct GraphOptions {
  /// A generating pass keeps a KV cache and scores only the last token. Otherwise every token is scored.
  bool generating = true;
  /// An executor computes in fp32. Otherwise activations are 16-bit, unless the weights are fp32.
  bool for_executor = false;
};

struct Model {
  std::string name;
  /// The `model_type` of its configuration.
  std::string family;
  /// The type or mix that the weights have: "fp16", "q4_k_m".
  std::string weights;
  DataType kv_type = types::fp16;
  /// The positions that it was trained for, or 0 if unknown.
  std::int64_t context = 0;
  Graph graph;
  /// Empty for a catalogue name or a lone config.json.
  Checkpoint checkpoint;
  std::vector<std::string> warnings;
};

/// Reads headers only, never tensor data. Throws bad input for an architecture that is not modelled.
Model load_model(const ModelChoice& choice, const GraphOptions& options);

}  // namespace spillcast
