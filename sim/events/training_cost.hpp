#pragma once

#include <vector>

#include "sim/events/kernel_cost.hpp"

namespace spillcast {

/// The kernels of any operation of a training graph. It reads none of the step's ranges.
Kernels training_kernels(const KernelCall& call);

/// By operation, its time alone on the main processor, for a schedule that need have no steps yet.
std::vector<double> operation_seconds(const Schedule& schedule, const Machine& machine, std::int64_t tokens);

}  // namespace spillcast
