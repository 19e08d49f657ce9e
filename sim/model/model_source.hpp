#pragma once

#include <optional>
#include <string>

#include "base/value.hpp"
#include "sim/model/checkpoint.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

/// What a catalogue entry or a user's files say of a model, before any of it is interpreted.
struct ModelSource {
  std::string name;
  /// The place to blame for a mistake in `config`.
  std::string where;
  /// In Hugging Face's keys. Safetensors files with no config.json beside them have none.
  std::optional<Value> config;
  Checkpoint checkpoint;
  bool gguf = false;
  /// A network of samples: `config` is its list of layers, or with none `where` is its ONNX file.
  bool network = false;
};

/// A path that exists wins over a catalogue name. A file's kind is told from its first bytes.
ModelSource open_model(const TypedName& name);

}  // namespace spillcast
