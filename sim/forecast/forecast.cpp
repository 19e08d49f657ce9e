#include "sim/forecast/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/policies/layout.hpp"
#include "sim/policies/plan_policy.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

PlanRequest request_for(const Situation& situation, bool cpu_prefill, bool cpu_decode) {
  return {{situation.model, &situation.model->graph},
          situation.machine(),
          situation.scenario.job,
          situation.scenario.plan,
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
void check_host_memory(const Situation& situation) {
  const Machine& machine = situation.machine();
  if (situation.scenario.plan.host_memory != HostMemory::managed || first_tier(machine) != Tier::gpu) return;
  constexpr int pascal = 60;
  if (machine.os == Os::gnu_linux && machine.gpus.front().gpu.compute_capability >= pascal) return;
  throw bad_input("plan.host_memory", "managed memory can spill only on Linux, with a Pascal or later GPU",
                  "Use host_memory = \"pinned\" on this machine.");
}

Forecast forecast_plan(const Situation& situation, bool cpu_prefill, bool cpu_decode) {
  PlannedSchedule planned = schedule_plan(request_for(situation, cpu_prefill, cpu_decode));
  Forecast result = forecast(situation, std::move(planned.schedule));
  const Plan& plan = situation.scenario.plan;
  if (planned.prefetch_reduced && result.fits) {
    result.assumptions.emplace_back(
        "Memory is short, so less than a layer is fetched ahead (plan.prefetch).");
  }
  if (is_pinned(plan.host_memory) && has_backing(result.schedule, HostMemory::pageable)) {
    result.warnings.push_back(
        fmt::format("the system pins at most {}, so the rest is copied from pageable memory",
                    format_size(situation.machine().pin_limit)));
  }
  return result;
}

bool faster(const Forecast& a, const Forecast& b) {
  return a.fits && (!b.fits || a.total().seconds < b.total().seconds);
}

Forecast fastest_side(const Situation& situation) {
  Forecast best = forecast_plan(situation, false, false);
  if (!uses_stream(best.schedule, StreamKind::load) && !uses_stream(best.schedule, StreamKind::read) &&
      situation.scenario.plan.host_memory == HostMemory::pinned) {
    return best;
  }
  std::string_view choice = "streamed to the GPU";
  const auto consider = [&](bool cpu_prefill, bool cpu_decode, std::string_view description) {
    Forecast other = forecast_plan(situation, cpu_prefill, cpu_decode);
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

Situation situation_of(Scenario scenario) {
  Situation situation{.built = build_machine(scenario.machine)};
  const GraphOptions options{.generating = scenario.job.kind == JobKind::generate,
                             .for_executor = situation.machine().device.has_value()};
  situation.model = std::make_shared<const Model>(load_model(scenario.model, options));
  situation.scenario = std::move(scenario);
  return situation;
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

Forecast forecast(const Situation& situation, Schedule schedule) {
  Forecast result{std::move(schedule)};
  result.fits = fits(result.schedule);
  if (result.fits) result.timings = simulate(result.schedule, situation.machine());
  return result;
}

Forecast forecast(const Situation& situation) {
  check_host_memory(situation);
  const ComputeSide side = situation.scenario.plan.spilled_compute;
  if (side == ComputeSide::automatic && !situation.machine().gpus.empty()) return fastest_side(situation);
  return forecast_plan(situation, side == ComputeSide::cpu, side == ComputeSide::cpu);
}

bool forecast_fits(const Situation& situation) {
  const ComputeSide side = situation.scenario.plan.spilled_compute;
  const auto fits_on = [&](bool cpu) {
    return fits(schedule_plan(request_for(situation, cpu, cpu)).schedule);
  };
  return (side != ComputeSide::cpu && fits_on(false)) || (side != ComputeSide::gpu && fits_on(true));
}

std::int64_t max_context(const Situation& situation, const Forecast& forecast) {
  constexpr std::int64_t when_unknown = 1 << 24;
  const bool on_cpu = situation.scenario.plan.spilled_compute == ComputeSide::cpu;
  return longest_context(request_for(situation, on_cpu, on_cpu), forecast.schedule,
                         situation.model->context > 0 ? situation.model->context : when_unknown);
}

}  // namespace spillcast
