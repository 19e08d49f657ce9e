#pragma once

#include "executor/run/execute.hpp"
#include "sim/machine/machine.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// The steps that a run may trace. Traces are built once the arena is gone, and must not take the process
/// past its budget either.
std::int64_t record_limit(const Schedule& schedule);

Trace measured_trace(const Schedule& schedule, const Machine& machine, Measurement& measurement,
                     const std::string& title);

}  // namespace spillcast
