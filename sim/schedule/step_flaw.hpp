#pragma once

#include "sim/schedule/schedule.hpp"

namespace spillcast {

inline bool within(std::int64_t index, std::size_t count) {
  return index >= 0 && static_cast<std::size_t>(index) < count;
}

/// Whether it is aligned, lies inside its buffer, and names only what the schedule has.
bool in_bounds(const Schedule& schedule, const Range& range);

/// What is wrong with one step taken alone, or null.
const char* step_flaw(const Schedule& schedule, const Phase& phase, std::int32_t index);

}  // namespace spillcast
