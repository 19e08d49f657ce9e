#pragma once

#include <span>

#include "executor/cuda/record/spool.hpp"
#include "traces/trace.hpp"

namespace spillcast::record {

/// All processes on one clock, which starts at the first record. A stream's kernels and each direction of its
/// copies get a lane each. Flows lead from a call to its work, and from work to whatever waited for it.
Trace to_trace(std::span<const ProcessRecording> recordings);

}  // namespace spillcast::record
