#include "api/detail/measured_trace.hpp"

#include "sim/events/step_work.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/schedule_trace.hpp"

namespace spillcast {
namespace {

/// The clock gives only times. Bytes and arithmetic follow from the step, except for what a gather chose.
void add_amounts(const Schedule& schedule, const Machine& machine, std::vector<StepRecord>& steps) {
  std::vector<StepCosts> costs;
  costs.reserve(schedule.phases.size());
  for (const Phase& phase : schedule.phases) costs.emplace_back(schedule, machine, phase);
  for (StepRecord& record : steps) {
    const StepWork work =
        costs[record.phase].work_of(schedule.phases[record.phase].steps[record.step], record.iteration);
    if (record.bytes == 0) record.bytes = work.bytes;
    record.flops = work.main.meters[Meter::gpu_flops] + work.main.meters[Meter::cpu_flops];
  }
}

}  // namespace

std::int64_t record_limit(const Schedule& schedule) {
  constexpr Bytes bytes_per_traced_step = 900;
  constexpr std::int64_t most_steps = 250'000;
  const Bytes arena = allocated_bytes(schedule, {Tier::gpu}) + allocated_bytes(schedule, {Tier::ram}, true);
  return std::min(most_steps, (arena + 24 * mib) / bytes_per_traced_step);
}

Trace measured_trace(const Schedule& schedule, const Machine& machine, Measurement& measurement,
                     const std::string& title) {
  add_amounts(schedule, machine, measurement.steps);
  Trace trace = trace_of(schedule, machine, measurement.steps);
  trace.info() = {.title = title,
                  .origin = TraceOrigin::measured,
                  .device = measurement.device,
                  .notes = measurement.warnings,
                  .repairs = measurement.repairs,
                  .truncated = measurement.cancelled || !measurement.all_recorded};
  return trace;
}

}  // namespace spillcast
