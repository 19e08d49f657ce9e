#pragma once

#include "sim/events/resources.hpp"
#include "sim/machine/machine.hpp"

namespace spillcast {

/// Makes one resource work `factor` times as fast, and leaves the others as they are. Launches have no rate.
void scale_rate(Machine& machine, Resource resource, double factor);

}  // namespace spillcast
