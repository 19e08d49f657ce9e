#pragma once

#include "api/question.hpp"
#include "cli/command.hpp"

namespace spillcast {

/// SCENARIO, the short flags and --set, followed by a command's own options.
std::vector<Option> scenario_options(const std::vector<Option>& own = {});

Question question_of(const Arguments& arguments);

}  // namespace spillcast
