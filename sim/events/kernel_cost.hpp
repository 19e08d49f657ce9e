#pragma once

#include "sim/events/kernel_call.hpp"

namespace spillcast {

/// What a kernel library makes of one operation.
struct Kernels {
  KernelTime time;
  /// How many kernels or operators the host starts for it.
  double launches = 1;

  /// `count` kernels like this one, which reach `share` of its speed.
  void add(const KernelTime& one, double count = 1, double share = 1);
};

Kernels kernels_of(const KernelCall& call);

/// The issuing thread's own time for a step of kind `host`.
double host_task_seconds(HostTask task, const Graph& graph, const Machine& machine);
/// The issuing thread's time to start one kernel or copy.
double launch_seconds(Launch launch, StepKind kind, const Machine& machine);

/// The time of a compute step running alone on its stream's processor.
KernelTime kernel_cost(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                       std::int64_t iteration);

}  // namespace spillcast
