#pragma once

#include <string>

#include "sim/schedule/schedule.hpp"

namespace spillcast {

inline constexpr int schedule_format_version = 1;

/// JSON, with the graph inside, so that the file stands alone.
void write_schedule(const Schedule& schedule, const std::string& path);

/// Checks types and the graph. Only `verify` says whether the schedule is sound.
Schedule read_schedule(const std::string& path);

}  // namespace spillcast
