#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// Throws bad input, before any work, for a path that cannot be written or is one of `inputs`. Empty paths
/// are skipped.
void check_output_paths(std::initializer_list<std::string> paths, const std::vector<std::string>& inputs);

/// The same, with the model's files and the machine's profile among the inputs.
void check_output_paths(std::initializer_list<std::string> paths, std::vector<std::string> inputs,
                        const Situation& situation);

}  // namespace spillcast
