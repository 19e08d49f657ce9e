#include "sim/planner/engine_space.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace spillcast::planner {
namespace {

const EnginePlanning& planning_of(const Situation& situation) {
  if (const EnginePlanning* planning = situation.engine()->planning) return *planning;
  const TypedName& name = situation.scenario.engine.name.value();
  throw bad_input(name.where, "the settings of " + in_quotes(name.text) + " cannot be searched",
                  "Predict it with settings of your own, or sweep them.");
}

}  // namespace

Situation completed(const Situation& situation, ModelShelf& models, std::vector<std::string>& notes) {
  Scenario scenario = situation.scenario;
  planning_of(situation).complete(situation, scenario, notes);
  Situation result = situation_of(std::move(scenario), models);
  // A caller may have changed the machine after it was built.
  result.built = situation.built;
  return result;
}

Space engine_space(const Situation& situation, const Aims& aims, ModelShelf& models) {
  std::vector<std::string> notes;
  const Situation base = completed(situation, models, notes);
  const Bytes margin = margin_of(base, aims);
  Space space{planning_of(base).kinds(base, aims, margin), margin};
  const EngineSpec& given = situation.scenario.engine;
  space.kinds.push_back(
      single_plan(given.args || given.config ? "Keep your own settings" : "Leave it to the defaults", base));
  return space;
}

std::string command_of(const Situation& situation) {
  const EngineSpec& engine = situation.scenario.engine;
  const auto command = planning_of(situation).command;
  return command != nullptr ? command(engine) : to_text(command_line_of(engine));
}

Situation with_args(Situation base, std::string args, std::int64_t batch) {
  Scenario& scenario = base.scenario;
  scenario.engine.args = TypedName{std::move(args), "engine.args"};
  if (std::exchange(scenario.job.batch, batch) != batch) scenario.mark_given("job.batch");
  return base;
}

Situation with_config(Situation base, Value config, std::int64_t batch) {
  Scenario& scenario = base.scenario;
  scenario.engine.config = EngineConfig{std::move(config), "engine.config"};
  if (std::exchange(scenario.job.batch, batch) != batch) scenario.mark_given("job.batch");
  return base;
}

void note_context(std::string_view flag, std::int64_t context, std::int64_t needed, Scenario& scenario,
                  std::vector<std::string>& notes) {
  if (context == needed) {
    scenario.warnings.push_back(
        fmt::format("The context holds only this job's tokens. For longer chats, ask for more, as in --args "
                    "\"{} 16384\".",
                    flag));
  } else {
    notes.push_back(
        fmt::format("The context is {} tokens, as the program would choose. For another, give {} in --args.",
                    context, flag));
  }
}

bool has_experts(const Graph& graph) {
  return std::ranges::find(graph.tensors, Role::expert, &Tensor::role) != graph.tensors.end();
}

std::string spaced(std::vector<std::string> pieces) {
  std::erase(pieces, "");
  return join(pieces, " ");
}

bool fits_memories(const std::optional<Situation>& situation, Bytes margin) {
  if (!situation) return false;
  EngineRun run = situation->engine()->run(situation->engine_request());
  for (Memory& memory : run.schedule.memories) {
    if (memory.tier == Tier::disk) memory.capacity.reset();
  }
  return run.refusal.empty() && leaves_free(run.schedule, margin);
}

}  // namespace spillcast::planner
