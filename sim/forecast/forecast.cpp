#include "sim/forecast/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/policies/layout.hpp"
#include "sim/policies/plan_policy.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

PlanRequest request_for(const Setup& setup, bool cpu_prefill, bool cpu_decode) {
  return {{setup.model, &setup.model->graph},
          setup.machine(),
          setup.scenario.job,
          setup.scenario.plan,
          cpu_prefill,
          cpu_decode};
}

bool uses_stream(const Schedule& schedule, StreamKind kind) {
  return std::ranges::find(schedule.streams, kind, &Stream::kind) != schedule.streams.end();
}

bool has_backing(const Schedule& schedule, HostMemory backing) {
  return std::ranges::find(schedule.buffers, backing, &Buffer::backing) != schedule.buffers.end();
}

/// Managed memory can pass the GPU's size only where the GPU can take page faults.
void check_host_memory(const Setup& setup) {
  const Machine& machine = setup.machine();
  if (setup.scenario.plan.host_memory != HostMemory::managed || first_tier(machine) != Tier::gpu) return;
  constexpr int pascal = 60;
  if (machine.os == Os::gnu_linux && machine.gpus.front().gpu.compute_capability >= pascal) return;
  throw bad_input("plan.host_memory", "managed memory can spill only on Linux, with a Pascal or later GPU",
                  "Use host_memory = \"pinned\" on this machine.");
}

Forecast forecast_plan(const Setup& setup, bool cpu_prefill, bool cpu_decode) {
  PlannedSchedule planned = schedule_plan(request_for(setup, cpu_prefill, cpu_decode));
  Forecast result = forecast(setup, std::move(planned.schedule));
  const Plan& plan = setup.scenario.plan;
  if (planned.prefetch_reduced && result.fits) {
    result.assumptions.emplace_back(
        "Memory is short, so less than a layer is fetched ahead (plan.prefetch).");
  }
  if (is_pinned(plan.host_memory) && has_backing(result.schedule, HostMemory::pageable)) {
    result.warnings.push_back(
        fmt::format("the system pins at most {}, so the rest is copied from pageable memory",
                    format_size(setup.machine().pin_limit)));
  }
  return result;
}

bool faster(const Forecast& a, const Forecast& b) {
  return a.fits && (!b.fits || a.total().seconds < b.total().seconds);
}

Forecast fastest_side(const Setup& setup) {
  Forecast best = forecast_plan(setup, false, false);
  if (!uses_stream(best.schedule, StreamKind::load) && !uses_stream(best.schedule, StreamKind::read) &&
      setup.scenario.plan.host_memory == HostMemory::pinned) {
    return best;
  }
  std::string_view choice = "streamed to the GPU";
  const auto consider = [&](bool cpu_prefill, bool cpu_decode, std::string_view description) {
    Forecast other = forecast_plan(setup, cpu_prefill, cpu_decode);
    if (!faster(other, best)) return;
    best = std::move(other);
    choice = description;
  };
  consider(true, true, "computed on the CPU");
  if (best.schedule.phases.size() > 1) {
    consider(false, true, "streamed to the GPU for the prompt and computed on the CPU for decoding");
    consider(true, false, "computed on the CPU for the prompt and streamed to the GPU for decoding");
  }
  best.assumptions.push_back(
      fmt::format("Spilled weights are {}, which is fastest (plan.spilled_compute).", choice));
  return best;
}

}  // namespace

Setup set_up(Scenario scenario) {
  Setup setup{.built = build_machine(scenario.machine)};
  const GraphOptions options{.generating = scenario.job.kind == JobKind::generate,
                             .for_executor = setup.machine().device.has_value()};
  setup.model = std::make_shared<const Model>(load_model(scenario.model, options));
  setup.scenario = std::move(scenario);
  return setup;
}

Account Forecast::total() const {
  Account sum;
  for (const PhaseTiming& timing : timings) sum.add(timing.total);
  return sum;
}

const PhaseTiming* Forecast::timing_of(std::string_view phase) const {
  for (std::size_t index = 0; index < timings.size(); ++index) {
    if (schedule.phases[index].name == phase) return &timings[index];
  }
  return nullptr;
}

Forecast forecast(const Setup& setup, Schedule schedule) {
  Forecast result{std::move(schedule)};
  result.fits = fits(result.schedule);
  if (result.fits) result.timings = simulate(result.schedule, setup.machine());
  return result;
}

Forecast forecast(const Setup& setup) {
  check_host_memory(setup);
  const ComputeSide side = setup.scenario.plan.spilled_compute;
  if (side == ComputeSide::automatic && !setup.machine().gpus.empty()) return fastest_side(setup);
  return forecast_plan(setup, side == ComputeSide::cpu, side == ComputeSide::cpu);
}

bool forecast_fits(const Setup& setup) {
  const ComputeSide side = setup.scenario.plan.spilled_compute;
  const auto fits_on = [&](bool cpu) { return fits(schedule_plan(request_for(setup, cpu, cpu)).schedule); };
  return (side != ComputeSide::cpu && fits_on(false)) || (side != ComputeSide::gpu && fits_on(true));
}

std::int64_t max_context(const Setup& setup, const Forecast& forecast) {
  constexpr std::int64_t when_unknown = 1 << 24;
  const bool on_cpu = setup.scenario.plan.spilled_compute == ComputeSide::cpu;
  return longest_context(request_for(setup, on_cpu, on_cpu), forecast.schedule,
                         setup.model->context > 0 ? setup.model->context : when_unknown);
}

}  // namespace spillcast
