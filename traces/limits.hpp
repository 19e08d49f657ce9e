#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"
#include "base/units.hpp"

namespace spillcast {

// What a trace file may hold. docs/formats.md states the same figures.

inline constexpr Bytes max_trace_event_bytes = 16 * mib;
inline constexpr Bytes max_trace_name_bytes = 64 * kib;
inline constexpr std::int64_t max_trace_events = 200'000'000;
/// Lanes, and also counters.
inline constexpr std::int64_t max_trace_lanes = 100'000;
inline constexpr std::int64_t max_trace_files = 10'000;
/// Of a gzip file, once it has given `unchecked_expansion_bytes`. Real traces expand 10 to 40 times.
inline constexpr std::int64_t max_trace_expansion = 200;
inline constexpr Bytes unchecked_expansion_bytes = 32 * mib;

/// `limit` has its unit: "64 levels of nesting".
inline Error past_trace_limit(const std::string& where, const std::string& limit) {
  return bad_input(where, "past the limit of " + limit,
                   "Check that this is the file you meant, or record a shorter trace.");
}

/// Before one more of `things` is added.
inline void check_lane_count(std::size_t count, const std::string& things, const std::string& where) {
  if (count >= max_trace_lanes) throw past_trace_limit(where, std::to_string(max_trace_lanes) + " " + things);
}

}  // namespace spillcast
