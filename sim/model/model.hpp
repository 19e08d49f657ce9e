#pragma once

#include <string>
#include <vector>

#include "sim/model/checkpoint.hpp"
#include "sim/model/graph.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

struct GraphOptions {
  /// A generating pass keeps a KV cache and scores only the last token. Otherwise every token is scored.
  bool generating = true;
  /// An executor computes in fp32. Otherwise activations are 16-bit, unless the weights are fp32.
  bool for_executor = false;
  /// For an engine that reads GGUF. Estimated types then follow its converter: vectors and routers are fp32,
  /// and beside mxfp4 experts the other matrices are q8_0.
  bool as_gguf = false;
  /// The side of an image model's input, or 0 for its own.
  std::int64_t image = 0;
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
  /// What a GGUF file's tensors take beyond those of the graph: rotary tables, layers for drafting tokens.
  Bytes unused_bytes = 0;
  std::vector<std::string> warnings;
};

/// Reads headers only, never tensor data. Throws bad input for an architecture that is not modelled.
Model load_model(const ModelChoice& choice, const GraphOptions& options);

struct ModelSource;
/// The same, from a source that is already open.
Model build_model(ModelSource source, const ModelChoice& choice, const GraphOptions& options);

}  // namespace spillcast
