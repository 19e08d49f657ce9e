#pragma once

#include "sim/model/model.hpp"

namespace spillcast {

/// Gives `model` the file's graph, the type of its weights, warnings, and a checkpoint if every weight's
/// values can be found. Images have `side` pixels, or the file's own size if that is 0.
void read_onnx_model(const std::string& path, std::int64_t side, Model& model);

}  // namespace spillcast
