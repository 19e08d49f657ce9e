#pragma once

#include "sim/model/model.hpp"
#include "sim/model/model_source.hpp"

namespace spillcast {

/// The model of a list of layers or an ONNX file, with its weights' types and sizes.
Model build_network(const ModelSource& source, const ModelChoice& choice, const GraphOptions& options);

}  // namespace spillcast
