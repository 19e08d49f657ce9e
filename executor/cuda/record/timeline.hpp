#pragma once

#include <span>

#include "executor/cuda/record/spool.hpp"
#include "traces/trace.hpp"

namespace spillcast::record {

/// All processes on one clock, which starts at the first record. Each is a rank, with the lanes,
/// correlations and synchronisations that the readers give another program's recording.
Trace to_trace(std::span<const ProcessRecording> recordings);

}  // namespace spillcast::record
