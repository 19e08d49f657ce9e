#pragma once

#include "sim/model/architecture.hpp"
#include "sim/model/model.hpp"
#include "sim/model/model_source.hpp"

namespace spillcast {

/// Gives each weight of `model.graph` its type and size, and names the result in `model.weights`. What the
/// user chose counts first, then the files' own tensors, then the configuration.
void set_weight_types(Model& model, const Architecture& architecture, const ModelSource& source,
                      const ModelChoice& choice, const GraphOptions& options);

}  // namespace spillcast
