#pragma once

#include "base/field.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// A GGUF file's metadata as a Hugging Face configuration, so that one description of a family serves both.
/// For an architecture that is not modelled it holds only the `model_type`.
Value config_from_gguf(const Field& metadata, const Checkpoint& checkpoint);

}  // namespace spillcast
