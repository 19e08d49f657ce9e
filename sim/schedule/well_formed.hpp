#pragma once

#include <optional>
#include <string>

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// The half of `verify` that looks at each step alone: its indices are in range, its ranges lie within their
/// buffers and its processor's reach and are what its operation needs, and no operation is left out.
std::optional<std::string> flaw_of_form(const Schedule& schedule);

}  // namespace spillcast
