#pragma once

#include <optional>
#include <string>

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// Proves, for any timing, that every read finds its data, that nothing is overwritten while in use, that
/// nothing deadlocks and that every memory's capacity holds. Returns the first flaw, with its place.
std::optional<std::string> verify(const Schedule& schedule);

}  // namespace spillcast
