#pragma once

#include <string>
#include <vector>

namespace spillcast {

/// What `engine.name` may be.
std::vector<std::string> engine_names();

}  // namespace spillcast
