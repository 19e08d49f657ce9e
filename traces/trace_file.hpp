#pragma once

#include <functional>
#include <string>

#include "traces/trace.hpp"

namespace spillcast {

/// Told the share of a file that has been read, or 0 for a pipe. It returns false to cancel.
using ReadProgress = std::function<bool(double share)>;

/// Writes Chrome trace JSON, atomically. `read_trace` gives back the same trace.
void write_trace(const Trace& trace, const std::string& path);

/// Reads a Chrome or PyTorch trace or an Nsight Systems export, plain or gzipped, or a folder with one for
/// each rank. Damage is repaired and counted in `TraceInfo::repairs`. Throws bad input for a file with no
/// spans or past a limit, and `ErrorKind::cancelled` on request.
Trace read_trace(const std::string& path, const ReadProgress& progress = {});

// The rest is not installed.

inline constexpr int trace_format_version = 1;

}  // namespace spillcast
