#pragma once

#include "sim/scenario/entries.hpp"

namespace spillcast {

/// What follows from several keys together: fills in the job's defaults, warns of keys that have no effect,
/// and throws bad input for those that contradict each other. `entries` says where each was given.
void settle_keys(Scenario& scenario, const Entries& entries);

}  // namespace spillcast
