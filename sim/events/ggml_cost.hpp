#pragma once

#include "sim/events/kernel_cost.hpp"

namespace spillcast {

/// The kernels that llama.cpp or ik_llama.cpp runs for one operation.
Kernels ggml_kernels(const KernelCall& call);

/// The issuing thread's time for one of ggml's own tasks, and to dispatch and launch one kernel.
double ggml_host_seconds(HostTask task, const Graph& graph, const Machine& machine);
double ggml_launch_seconds(const Machine& machine);

}  // namespace spillcast
