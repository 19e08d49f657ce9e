#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spillcast {

/// Names one step of a schedule, whatever its placement. It is unique in a trace, and it is how two traces
/// are matched. `phase` is never empty and holds no slash.
struct TraceStep {
  std::string_view phase;
  std::int32_t iteration = 0;
  std::int32_t layer = 0;
  std::string_view operation;
  std::int32_t slice = 0;

  bool operator==(const TraceStep&) const = default;
};

// The rest is not installed.

/// "decode/3/5/ffn_up/0"
std::string format_step(const TraceStep& step);
/// The result views `text`.
std::optional<TraceStep> parse_step(std::string_view text);

}  // namespace spillcast
