#pragma once

#include "traces/comparison.hpp"

namespace spillcast {

/// Fills in the twins and the counts of steps. Steps match by id, or by name if either trace has no ids.
/// Those that share an id or a name match in order of time, or in a recording rank by rank and in the order
/// of their calls.
void match_steps(const Trace& predicted, const Trace& measured, Comparison& comparison);

}  // namespace spillcast
