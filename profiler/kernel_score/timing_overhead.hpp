#pragma once

#include <map>
#include <string>
#include <vector>

#include "profiler/kernel_score/kernel_timings.hpp"

namespace spillcast {

/// The seconds that each source's way of timing adds to every kernel, such as the host's time between two
/// events: what gives its rows the least mean error, from 0 to 100 us. A source with under 20 rows gets 0,
/// since there an overhead would only hide the model's error.
std::map<std::string, double> fit_timing_overheads(const std::vector<KernelTiming>& timings);

}  // namespace spillcast
