#pragma once

#include <string>

#include "api/plan.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {

/// The report of `spillcast plan`. The warnings are left for standard error.
std::string plan_text(const PlanResult& result, const Terminal& terminal);

}  // namespace spillcast
