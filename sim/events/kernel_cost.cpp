#include "sim/events/kernel_cost.hpp"

#include "sim/events/ggml_cost.hpp"

namespace spillcast {

Kernels kernels_of(const KernelCall& call) {
  switch (call.schedule.execution.library) {
    case KernelLibrary::ggml:
    case KernelLibrary::ik_ggml: return ggml_kernels(call);

    case KernelLibrary::own:
    case KernelLibrary::vllm: break;
    case KernelLibrary::transformers:
    case KernelLibrary::flexgen: break;
  }
  return {call.tuned_time()};
}

double host_task_seconds(HostTask task, const Graph& graph, const Machine& machine) {
  const EngineConstants& constants = machine.engine;
  switch (task) {
    case HostTask::synchronize: return 0;
    case HostTask::build_graph:
    case HostTask::reuse_graph:
    case HostTask::start_split: return ggml_host_seconds(task, graph, machine);
    case HostTask::next_token: return constants.next_token_s;
    case HostTask::module_hook: return constants.module_hook_s;
    case HostTask::reallocate: return constants.reallocate_s;
    case HostTask::partition: return constants.partition_s;
  }
  return 0;
}

double launch_seconds(Launch launch, StepKind kind, const Machine& machine) {
  if (launch == Launch::ggml) return ggml_launch_seconds(machine);
  if (launch == Launch::python) return machine.engine.python_operator_s;
  return launch == Launch::graph && kind == StepKind::compute ? 0 : machine.driver.launch_s;
}

KernelTime kernel_cost(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                       std::int64_t iteration) {
  return kernels_of({schedule, machine, phase, step, iteration}).time;
}

}  // namespace spillcast
