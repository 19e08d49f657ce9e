#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/what_if.hpp"

namespace spillcast::replay {

/// The subject's trace at a replay's times, with the same span ids. `copies_apart` is the replay's.
Trace retimed(const Subject& subject, const WhatIf& what_if, const std::vector<Interval>& times,
              const std::vector<bool>& copies_apart);

}  // namespace spillcast::replay
