#pragma once

#include <string>

#include "traces/trace_file.hpp"
#include "traces/trace_profile.hpp"

namespace spillcast {

struct ProfileOptions {
  /// The GPU that the trace was recorded on, where it does not say.
  std::string recorded_on = {};
  /// The most rows in each list of names.
  int top = 10;
};

/// Says where the time of any trace went, and what to change.
TraceProfile profile_trace(const Trace& trace, const ProfileOptions& options = {});

/// Reads it as `read_trace` does.
TraceProfile profile_file(const std::string& path, const ProfileOptions& options = {},
                          const ReadProgress& progress = {});

/// The object that `spillcast profile --json` prints.
std::string to_json(const TraceProfile& profile);

}  // namespace spillcast
