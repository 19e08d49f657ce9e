#include "sim/events/kernel_cost.hpp"

#include "sim/events/eager_cost.hpp"
#include "sim/events/ggml_cost.hpp"
#include "sim/events/measured_network.hpp"
#include "sim/events/training_cost.hpp"

namespace spillcast {
namespace {

/// Wrapping, looking up and freeing a slot's tensors takes FlexGen about as long as this many operators.
constexpr double flexgen_slot_operators = 4;

/// An interpreter's time follows the clock. The constants are for this one.
double in_python(double seconds, const Machine& machine) {
  constexpr double reference_clock_hz = 3e9;
  return seconds * reference_clock_hz / machine.cpu.clock_hz;
}

}  // namespace

void Kernels::add(const KernelTime& one, double count, double share) {
  const double floor = count * one.floor_seconds;
  time = time + KernelTime{floor + count * (one.seconds - one.floor_seconds) / share, floor,
                           count * one.memory_seconds / share, count * one.bytes, count * one.flops};
  launches += count;
}

Kernels kernels_of(const KernelCall& call) {
  if (call.schedule.training) return training_kernels(call);
  switch (call.schedule.execution.library) {
    case KernelLibrary::ggml:
    case KernelLibrary::ik_ggml: return ggml_kernels(call);

    case KernelLibrary::own:
    case KernelLibrary::vllm: break;
    case KernelLibrary::transformers:
    case KernelLibrary::flexgen: return eager_kernels(call);
  }
  return {as_measured_in_network(call, call.tuned_time())};
}

double host_task_seconds(HostTask task, const Graph& graph, const Machine& machine) {
  const EngineConstants& constants = machine.engine;
  switch (task) {
    case HostTask::synchronize: return 0;
    case HostTask::build_graph:
    case HostTask::reuse_graph:
    case HostTask::start_split: return ggml_host_seconds(task, graph, machine);
    case HostTask::next_token: return in_python(constants.next_token_s, machine);
    case HostTask::module_hook: return in_python(constants.module_hook_s, machine);
    case HostTask::reallocate: return constants.reallocate_s;
    case HostTask::partition: return in_python(constants.partition_s, machine);
    case HostTask::swap_in: return in_python(constants.swap_in_s, machine);
    case HostTask::slot: return in_python(flexgen_slot_operators * constants.python_operator_s, machine);
  }
  return 0;
}

double launch_seconds(Launch launch, StepKind kind, const Machine& machine) {
  if (launch == Launch::ggml) return ggml_launch_seconds(machine);
  if (launch == Launch::python) return in_python(machine.engine.python_operator_s, machine);
  return launch == Launch::graph && kind == StepKind::compute ? 0 : machine.driver.launch_s;
}

KernelTime kernel_cost(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                       std::int64_t iteration) {
  return kernels_of({schedule, machine, phase, step, iteration}).time;
}

}  // namespace spillcast
