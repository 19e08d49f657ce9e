#pragma once

#include <span>
#include <string_view>

#include "sim/model/architecture.hpp"
#include "sim/model/checkpoint.hpp"
#include "sim/model/config.hpp"

namespace spillcast {

struct Family {
  /// In a Hugging Face configuration.
  std::string_view model_type;
  /// The `general.architecture` of a GGUF file that is read as this family, if any.
  std::string_view gguf_architecture;
  Architecture (*describe)(const Config&);
  /// Completes the configuration that is made from a GGUF file's metadata. Null where that says it all.
  void (*adapt_gguf)(Value& config, const CheckpointIndex& tensors) = nullptr;
};

std::span<const Family> model_families();

/// Null if the configuration's `model_type` is not modelled.
const Family* find_family(const Config& config);

/// Throws bad input if its `model_type` is not modelled or its sizes make no sense.
Architecture read_architecture(const Config& config);

}  // namespace spillcast
