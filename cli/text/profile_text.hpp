#pragma once

#include <string>

#include "cli/text/terminal.hpp"
#include "traces/what_if.hpp"

namespace spillcast {

/// `path` is the trace as the user named it, and `top` the most steps and GPUs to show.
std::string profile_text(const TraceProfile& profile, const std::string& path, int top,
                         const Terminal& terminal);
/// `out_path` is where the replayed trace went, or empty.
std::string replay_text(const Replay& replay, const std::string& path, const std::string& out_path,
                        const Terminal& terminal);

/// Notes and repairs, as whole lines after an empty one. Empty if there are none.
std::string trace_notes_text(const std::vector<std::string>& notes,
                             const std::map<std::string, std::int64_t>& repairs, const Terminal& terminal);

}  // namespace spillcast
