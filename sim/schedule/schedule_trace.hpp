#pragma once

#include <span>

#include "sim/machine/machine.hpp"
#include "sim/schedule/step_record.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// The most steps that a trace of a schedule holds. Later iterations are left out.
inline constexpr std::int64_t max_traced_steps = 1'000'000;

/// A span for each step, a flow for each wait, and a curve of the bytes in use in each memory.
/// `steps` is in the host's order. Predicted and measured traces are both made here, so their ids agree.
Trace trace_of(const Schedule& schedule, const Machine& machine, std::span<const StepRecord> steps);

}  // namespace spillcast
