#pragma once

#include <initializer_list>
#include <string>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// Throws bad input, before any work, for a path that cannot be written or is one of the model's own files.
/// Empty paths are skipped.
void check_output_paths(std::initializer_list<std::string> paths, const Situation& situation,
                        std::initializer_list<std::string> inputs = {});

}  // namespace spillcast
