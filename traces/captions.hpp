#pragma once

#include <array>
#include <string>
#include <string_view>

#include "traces/trace.hpp"

namespace spillcast {

/// Whether it is a GPU program's recording, or the replay of one.
bool has_streams(const Trace& trace);

/// The title that marks a prediction as the replay of `source`.
std::string replay_title(const TraceInfo& source);
bool is_replay(const TraceInfo& info);

/// Whether the first stands for a prediction of the second. Otherwise they are a before and an after.
bool compares_as_prediction(const TraceInfo& first, const TraceInfo& second);
/// "predicted" and "measured", "recorded" and "replayed", or "first" and "second".
std::array<std::string_view, 2> compared_names(const TraceInfo& first, const TraceInfo& second);

}  // namespace spillcast
