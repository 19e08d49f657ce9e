#pragma once

#include "api/prediction.hpp"
#include "api/question.hpp"

namespace spillcast {

/// What the remedy's flags set, ready to add to a `Question`.
std::vector<Setting> settings_of(const Remedy& remedy);

}  // namespace spillcast
