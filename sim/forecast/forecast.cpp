#include "sim/forecast/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/events/paging.hpp"
#include "sim/forecast/image_job.hpp"
#include "sim/forecast/training_forecast.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/policies/layout.hpp"
#include "sim/policies/margin.hpp"
#include "sim/policies/plan_policy.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

PlanRequest request_for(const Situation& situation, bool cpu_prefill, bool cpu_decode) {
  return {{situation.model, &situation.model->graph},
          less_margin(situation.machine(), situation.scenario.plan),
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

void check_host_memory(const Situation& situation) {
  const Machine& machine = situation.machine();
  if (situation.scenario.plan.host_memory != HostMemory::managed || first_tier(machine) != Tier::gpu) return;
  if (spills_managed_memory(machine)) return;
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
  if (result.fits && is_pinned(plan.host_memory) && has_backing(result.schedule, HostMemory::pageable)) {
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

void prepare_engine(Scenario& scenario, GraphOptions& options) {
  const NamedEngine& named = find_engine(*scenario.engine.name);
  scenario.engine.name->text = named.name;
  if (scenario.job.kind == JobKind::train) {
    throw bad_input(scenario.engine.name->where, fmt::format("{} is modelled for inference only", named.name),
                    "Leave the engine out, and say where the data lives under [plan].");
  }
  named.make().prepare(scenario, options);
  if (!scenario.model.name.text.empty()) return;
  throw bad_input("model.name", "no model is named",
                  "Give --model NAME_OR_PATH, or name it in the engine's flags. `spillcast list models` "
                  "shows the names.");
}

/// Sets the weights' type that `job.precision` implies, and returns whether the model has another.
bool take_precision(Scenario& scenario, const Model& model) {
  if (!scenario.job.precision) return false;
  const bool mixed = scenario.job.precision == JobPrecision::mixed;
  if (mixed ? model.weights != "fp32" : model.weights != "fp16" && model.weights != "bf16") return false;
  if (!mixed && scenario.model.weights) {
    scenario.warnings.push_back(fmt::format("job.precision is {}, so the weights are fp32 and not {}.",
                                            name_of(*scenario.job.precision), model.weights));
  }
  scenario.model.weights = {mixed ? "fp16" : "fp32", "job.precision"};
  scenario.mark_given("model.weights");
  return true;
}

void prepare_training(Scenario& scenario, BuiltMachine& built) {
  charge_framework(scenario.machine, built);
  if (scenario.job.kernels || !scenario.given("machine.runtime")) return;
  scenario.job.kernels = scenario.machine.runtime == Runtime::own ? JobKernels::fused : JobKernels::eager;
}

Forecast forecast_engine(const Situation& situation, const Engine& engine) {
  EngineRun run = engine.run(situation.engine_request());
  Forecast result =
      run.refusal.empty() ? forecast(situation, std::move(run.schedule)) : Forecast{std::move(run.schedule)};
  result.assumptions = std::move(run.assumptions);
  result.warnings = std::move(run.warnings);
  result.refusal = std::move(run.refusal);
  result.max_context = run.max_context;
  return result;
}

void check_one_gpu(const Situation& situation) {
  if (situation.machine().gpus.size() <= 1 && situation.machine().nodes == 1) return;
  throw bad_input(situation.scenario.machine.gpu_count ? "machine.gpu_count" : "machine.gpu",
                  "a plan on more than one GPU is not supported yet", "Give one GPU, or name an engine.");
}

/// Grows the caches into the free room of the memories that hold them.
std::int64_t context_in_free_room(const Schedule& schedule, std::int64_t limit) {
  std::vector<Bytes> per_position(schedule.memories.size());
  std::int64_t held_positions = 0;
  for (const Range& home : schedule.homes) {
    const Tensor& tensor = schedule.graph->tensors[home.tensor];
    if (tensor.per != Rows::position) continue;
    const Bytes row = cache_row_bytes(tensor, schedule.batch.sequences_in(home.slice));
    if (home.bytes / row == tensor.rows) continue;  // a window that is full
    per_position[schedule.buffers[home.buffer].memory] += row;
    held_positions = home.bytes / row;
  }
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < held.size(); ++id) {
    const Bytes capacity = schedule.memories[id].capacity.value_or(max_bytes);
    const Bytes spare = held[id].page_room > 0 ? held[id].page_room : capacity - held[id].total();
    if (per_position[id] == 0 && spare < 0) return 0;
    if (per_position[id] > 0) limit = std::min(limit, held_positions + spare / per_position[id]);
  }
  return std::max<std::int64_t>(limit, 0);
}

}  // namespace

Situation situation_of(Scenario scenario) {
  ModelShelf models;
  return situation_of(std::move(scenario), models);
}

Situation situation_of(Scenario scenario, ModelShelf& models) {
  GraphOptions options{.generating = scenario.job.kind == JobKind::generate,
                       .for_executor = scenario.machine.effective_device().has_value()};
  if (scenario.engine.name) prepare_engine(scenario, options);
  Situation situation{.built = build_machine(scenario.machine)};
  options.image = scenario.job.image.value_or(0);
  situation.model = models.load(scenario.model, options);
  suit_job_to_model(scenario, *situation.model);
  if (take_precision(scenario, *situation.model)) situation.model = models.load(scenario.model, options);
  if (scenario.job.kind == JobKind::train) prepare_training(scenario, situation.built);
  situation.scenario = std::move(scenario);
  return situation;
}

std::optional<Engine> Situation::engine() const {
  if (!scenario.engine.name) return {};
  return find_engine(*scenario.engine.name).make();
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
  if (const std::optional<Engine> engine = situation.engine()) return forecast_engine(situation, *engine);
  if (situation.scenario.job.kind == JobKind::train) return forecast_training(situation);
  check_one_gpu(situation);
  check_host_memory(situation);
  const ComputeSide side = situation.scenario.plan.spilled_compute;
  if (side == ComputeSide::automatic && !situation.machine().gpus.empty()) return fastest_side(situation);
  return forecast_plan(situation, side == ComputeSide::cpu, side == ComputeSide::cpu);
}

bool forecast_fits(const Situation& situation) {
  if (const std::optional<Engine> engine = situation.engine()) {
    const EngineRun run = engine->run(situation.engine_request());
    return run.refusal.empty() && fits(run.schedule);
  }
  if (situation.scenario.job.kind == JobKind::train) return training_fits(situation);
  const ComputeSide side = situation.scenario.plan.spilled_compute;
  const auto fits_on = [&](bool cpu) {
    return fits(schedule_plan(request_for(situation, cpu, cpu)).schedule);
  };
  return (side != ComputeSide::cpu && fits_on(false)) || (side != ComputeSide::gpu && fits_on(true));
}

std::int64_t max_context(const Situation& situation, const Forecast& forecast) {
  constexpr std::int64_t when_unknown = 1 << 24;
  const std::int64_t limit = situation.model->context > 0 ? situation.model->context : when_unknown;
  if (forecast.max_context) return *forecast.max_context;
  if (situation.scenario.engine.name) return context_in_free_room(forecast.schedule, limit);
  const bool on_cpu = situation.scenario.plan.spilled_compute == ComputeSide::cpu;
  return longest_context(request_for(situation, on_cpu, on_cpu), forecast.schedule, limit);
}

}  // namespace spillcast
