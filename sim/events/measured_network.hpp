#pragma once

#include "sim/events/kernel_call.hpp"

namespace spillcast {

/// `modelled`, or the time that the machine's profile has for it, where the executor runs a network of
/// samples.
KernelTime as_measured_in_network(const KernelCall& call, const KernelTime& modelled);

}  // namespace spillcast
