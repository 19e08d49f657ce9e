#pragma once

#include "base/field.hpp"
#include "sim/model/architecture.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// A GGUF file's metadata as a Hugging Face configuration, so that one description of a family serves both.
/// For an architecture that is not modelled it holds only the `model_type`.
Value config_from_gguf(const Field& metadata, const Checkpoint& checkpoint);

/// Sets what a GGUF file tells only by which tensors it has.
void fit_to_gguf_tensors(Architecture& model, const CheckpointIndex& index);

/// Gives each weight its type and size in the file. Throws bad input if one is missing or has another shape.
void take_gguf_types(Graph& graph, const CheckpointIndex& index, const std::string& where);

}  // namespace spillcast
