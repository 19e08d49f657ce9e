#include "api/detail/plan_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "sim/forecast/figures.hpp"
#include "sim/planner/kept_keys.hpp"
#include "sim/planner/planner.hpp"

namespace spillcast {
namespace {

double weight_bytes(const Situation& situation) {
  double bytes = 0;
  for (const Tensor& tensor : situation.model->graph.tensors) bytes += static_cast<double>(tensor.bytes);
  return bytes;
}

/// The best plan so far is tried first, as the scenario's own, unless that would use up a short search.
planner::Outcome short_search(const Situation& smaller, const Schedule& best, const planner::Aims& aims,
                              ModelShelf& models) {
  const planner::Effort effort{.alternatives = false, .steps = 40'000};
  if (!smaller.scenario.engine.name && std::ssize(best.phases.back().steps) > effort.steps / 8) {
    const planner::Space space = planner::space_for(planner::cleared_of_plan(smaller, aims), aims, models);
    if (space.kinds.front().bound) return planner::search(space, effort);
  }
  return planner::find_plans(smaller, aims, models, effort);
}

std::optional<planner::Found> plan_with(const char* type, const planner::Found& best, planner::Aims aims,
                                        ModelShelf& models) {
  constexpr double much_smaller = 0.85;
  const Situation& now = best.situation;
  Scenario scenario = now.scenario;
  scenario.model.weights = TypedName{type, "model.weights"};
  scenario.model.weights_size.reset();
  scenario.mark_given("model.weights");
  try {
    const Situation smaller = situation_of(std::move(scenario), models);
    if (weight_bytes(smaller) > much_smaller * weight_bytes(now)) return {};
    aims.margin = planner::margin_of(now, aims);
    planner::Outcome outcome = short_search(smaller, best.forecast.schedule, aims, models);
    if (outcome.plans.empty()) return {};
    return std::move(outcome.plans.front());
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) throw;
    return {};  // the engine has no such type
  }
}

Advice line_for(const char* type, const planner::Found& plan, const planner::Found& best) {
  const double speedup = best.cost / plan.cost;
  Advice line{
      .subject = "weights",
      .sentence = speedup < least_speedup
                      ? fmt::format("Nothing would be gained from {} weights.", type)
                      : fmt::format("With {} weights, it would be {} times as fast, at some cost in quality.",
                                    type, format_number(speedup)),
      .settings = {{"model.weights", type}},
      .speedup = speedup,
      .bottleneck = std::string(name_of(bottleneck_of(plan.forecast.total()))),
      .samples_per_s = 1 / plan.cost,
      .change = fmt::format("{} weights (lower quality)", type)};
  const Job& job = plan.situation.scenario.job;
  if (const std::int64_t tokens = job.output > 0 ? job.output : job.prompt + job.sequence; tokens > 0)
    line.tokens_per_s = static_cast<double>(tokens) / plan.cost;
  return line;
}

}  // namespace

std::vector<Advice> type_advice(const planner::Found& best, const planner::Aims& aims, ModelShelf& models) {
  const Scenario& scenario = best.situation.scenario;
  // The executor runs no quantised weights, and training takes none.
  if (best.situation.machine().device || scenario.job.kind == JobKind::train) return {};
  const bool gguf = (best.situation.engine() != nullptr && best.situation.engine()->reads_gguf) ||
                    scenario.model.name.text.ends_with(".gguf");
  const std::vector<const char*> types =
      gguf ? std::vector{"q8_0", "q4_k_m", "q3_k_m"} : std::vector{"int8", "int4"};
  std::vector<std::optional<planner::Found>> plans(types.size());
  for_each_index(types.size(),
                 [&](std::size_t index) { plans[index] = plan_with(types[index], best, aims, models); });
  std::vector<Advice> lines;
  for (std::size_t index = 0; index < types.size() && lines.size() < 2; ++index) {
    if (const std::optional<planner::Found>& plan = plans[index])
      lines.push_back(line_for(types[index], *plan, best));
  }
  return lines;
}

}  // namespace spillcast
