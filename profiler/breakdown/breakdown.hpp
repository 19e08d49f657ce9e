#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/trace_profile.hpp"

namespace spillcast::replay {

/// `top` is the most rows in each list of names.
TraceProfile profile_of(const Subject& subject, int top);

std::vector<DeviceProfile> device_profiles(const Subject& subject);
/// Fills `steps` and `ranges`.
void add_ranges(const Subject& subject, int top, TraceProfile& profile);

}  // namespace spillcast::replay
