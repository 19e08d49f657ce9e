#pragma once

#include "sim/machine/profile.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// `fit_to_trace` for another program's trace, which shows its GPU and its link but not what its kernels do.
void fit_to_recording(const Trace& trace, Profile& profile, const std::string& where);

}  // namespace spillcast
