#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "traces/trace.hpp"

namespace spillcast {

// Chrome traces give times as decimal microseconds. A double cannot hold those since 1970 to the
// nanosecond, so the digits are converted directly.

void append_microseconds(std::string& out, Nanoseconds time);
/// Rounds to the nanosecond. Empty for what is no number, or lies beyond `max_trace_time`.
std::optional<Nanoseconds> parse_microseconds(std::string_view text);

}  // namespace spillcast
