#pragma once

#include <vector>

#include "api/question.hpp"

namespace spillcast {

/// Each key that has a flag of its own, with the flag as its value: {"machine.gpu", "--gpu"}.
std::vector<Setting> short_keys();

}  // namespace spillcast
