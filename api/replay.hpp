#pragma once

#include <string>

#include "api/question.hpp"
#include "traces/trace_file.hpp"
#include "traces/what_if.hpp"

namespace spillcast {

/// Rebuilds a trace's dependencies, and simulates them with the changes. `replayed`, if given, receives the
/// same spans at their new times.
Replay replay_trace(const Trace& trace, const WhatIf& what_if = {}, Trace* replayed = nullptr);

/// Reads it as `read_trace` does, and writes the replayed trace to `out_path` unless that is empty.
Replay replay_file(const std::string& path, const WhatIf& what_if = {}, const std::string& out_path = {},
                   const ReadProgress& progress = {});

/// The object that `spillcast replay --json` prints.
std::string to_json(const Replay& replay);

// The rest is not installed.

// These throw bad input for an unknown name or an impossible value.

/// Takes {"link", "2"}.
void set_speed(WhatIf& what_if, const Setting& speed);
/// Takes `machine.gpu` and `machine.pcie`.
void set_hardware(WhatIf& what_if, const Setting& setting);

}  // namespace spillcast
