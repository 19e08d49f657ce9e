#pragma once

#include <string>
#include <vector>

#include "base/field.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// The headers of the files that together hold one model.
Checkpoint read_safetensors(const std::vector<std::string>& paths);

/// The same, for the files that a model.safetensors.index.json names. `folder` is empty or ends in a slash.
Checkpoint read_safetensors_index(const Field& index, const std::string& folder);

}  // namespace spillcast
