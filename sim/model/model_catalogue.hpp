#pragma once

#include <string>
#include <vector>

#include "sim/model/model_source.hpp"

namespace spillcast {

/// The built-in models, then the user's own.
std::vector<std::string> catalogue_model_names();

/// Also takes a name as its publisher writes it: "meta-llama/Meta-Llama-3-8B-Instruct".
/// Throws bad input that gives the nearest names.
ModelSource find_catalogue_model(const TypedName& name);

}  // namespace spillcast
