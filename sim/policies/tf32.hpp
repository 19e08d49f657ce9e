#pragma once

#include "sim/machine/machine.hpp"
#include "sim/model/network/network.hpp"
#include "sim/scenario/job.hpp"

namespace spillcast {

/// PyTorch lets convolutions use TF32 unless it is told not to. The executor never does.
inline bool allows_tf32(const Job& job, const Machine& machine, const Graph& graph) {
  return !machine.device && (job.precision ? job.precision == JobPrecision::tf32 : takes_samples(graph));
}

}  // namespace spillcast
