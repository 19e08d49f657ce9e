#pragma once

#include <unordered_map>

#include "sim/model/model.hpp"
#include "sim/model/onnx/onnx_file.hpp"

namespace spillcast::onnx {

/// Sets the model's type of weights, and its checkpoint or else a warning. `stored` has, by the graph's
/// names, the constants of the file at `path`, and null for one that the file computes.
void locate_weights(const std::string& path, const std::unordered_map<std::string, const Constant*>& stored,
                    Model& model);

}  // namespace spillcast::onnx
