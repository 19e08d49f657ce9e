#pragma once

#include <string>

#include "sim/model/architecture.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// Sets what a GGUF file tells only by which tensors it has.
void fit_to_gguf_tensors(Architecture& model, const CheckpointIndex& index);

/// Gives each weight its type and size in the file. Throws bad input if one is missing or has another shape.
void take_gguf_types(Graph& graph, const CheckpointIndex& index, const std::string& where);

}  // namespace spillcast
