#pragma once

#include "sim/machine/machine.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// The time of a compute step running alone on its stream's processor.
KernelTime kernel_cost(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                       std::int64_t iteration);

}  // namespace spillcast
