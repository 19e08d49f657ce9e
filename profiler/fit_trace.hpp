#pragma once

#include "sim/machine/profile.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// Refits the profile's copy rates and kernel times to what a run measured. What the trace does not show is
/// left as it was. Throws bad input, naming `where`, if it shows nothing.
void fit_to_trace(const Trace& trace, Profile& profile, const std::string& where);

}  // namespace spillcast
