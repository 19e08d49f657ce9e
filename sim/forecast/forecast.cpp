#include "sim/forecast/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "sim/events/paging.hpp"
#include "sim/forecast/image_job.hpp"
#include "sim/forecast/plan_forecast.hpp"
#include "sim/forecast/training_forecast.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/policies/layout.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

void check_host_memory(const Situation& situation) {
  const Machine& machine = situation.machine();
  if (situation.scenario.plan.host_memory != HostMemory::managed || first_tier(machine) != Tier::gpu) return;
  if (spills_managed_memory(machine)) return;
  throw bad_input("plan.host_memory", "managed memory can spill only on Linux, with a Pascal or later GPU",
                  "Use host_memory = \"pinned\" on this machine.");
}

void prepare_engine(Scenario& scenario, GraphOptions& options) {
  const Engine& engine = find_engine(*scenario.engine.name);
  scenario.engine.name->text = engine.name;
  if (scenario.job.kind == JobKind::train && !engine.trains) {
    std::vector<std::string> trainers;
    for (const Engine& other : engines()) {
      if (other.trains) trainers.emplace_back(other.name);
    }
    throw bad_input(scenario.engine.name->where,
                    fmt::format("{} is modelled for inference only", engine.name),
                    fmt::format("Use {}, or leave the engine out and say where the data lives under [plan].",
                                join(trainers, " or ")));
  }
  options.as_gguf = engine.reads_gguf;
  engine.prepare(scenario);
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
  const std::int32_t used = hosts_in(result.schedule) * result.schedule.execution.nodes;
  if (used < situation.machine().nodes) {
    result.warnings.push_back(fmt::format("{} is predicted on {} of the {} machines",
                                          situation.scenario.engine.name->text, used,
                                          situation.machine().nodes));
  }
  return result;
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

const Engine* Situation::engine() const {
  return scenario.engine.name ? &find_engine(*scenario.engine.name) : nullptr;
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
  if (const Engine* engine = situation.engine()) return forecast_engine(situation, *engine);
  if (situation.scenario.job.kind == JobKind::train) return forecast_training(situation);
  check_host_memory(situation);
  return forecast_plan(situation);
}

bool forecast_fits(const Situation& situation) {
  if (const Engine* engine = situation.engine()) {
    const EngineRun run = engine->run(situation.engine_request());
    return run.refusal.empty() && fits(run.schedule);
  }
  if (situation.scenario.job.kind == JobKind::train) return training_fits(situation);
  return plan_fits(situation);
}

std::int64_t max_context(const Situation& situation, const Forecast& forecast) {
  const std::int64_t limit = situation.engine_request().context_limit();
  if (forecast.max_context) return *forecast.max_context;
  if (situation.scenario.engine.name) return context_in_free_room(forecast.schedule, limit);
  return longest_context(plan_request_of(situation), forecast.schedule, limit);
}

}  // namespace spillcast
