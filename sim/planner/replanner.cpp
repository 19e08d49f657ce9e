#include "sim/planner/replanner.hpp"

#include <algorithm>
#include <cmath>

#include "sim/planner/kept_keys.hpp"
#include "sim/planner/trial.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast::planner {
namespace {

constexpr std::int64_t short_search_steps = 30'000;
constexpr std::int64_t long_search_steps = 200'000;

std::optional<Pace> pace_of(const Outcome& outcome) {
  if (outcome.plans.empty()) return {};
  const Found& best = outcome.plans.front();
  const Schedule& schedule = best.forecast.schedule;
  return Pace{best.cost, best.forecast.total(),
              !schedule.partials.empty() || schedule.execution.ggml.sharing_gpus > 1};
}

/// Empty for a machine that cannot be, or on which the job makes no sense.
std::optional<Pace> if_possible(const std::function<std::optional<Pace>()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) throw;
    return {};
  }
}

double all_weights(const Situation& situation) {
  double bytes = 0;
  for (const Tensor& tensor : situation.model->graph.tensors) bytes += static_cast<double>(tensor.bytes);
  return bytes;
}

/// Each phase takes at least as long as the busiest of the parts that the upgrade leaves alone.
double least_seconds(const Forecast& forecast, const Upgrade& upgrade) {
  const auto speeds = [&](Resource part) { return std::ranges::count(upgrade.speeds, part) > 0; };
  double seconds = 0;
  for (const PhaseTiming& timing : forecast.timings) {
    ResourceSeconds busy = timing.total.busy;
    if (stages_in(forecast.schedule) == 1) busy[Resource::gpu_compute] += busy[Resource::gpu_memory];
    for (const Resource part : upgrade.speeds) busy[part] = 0;
    // These follow from other parts: a new card may use its slot better.
    busy[Resource::launch] = 0;
    if (speeds(Resource::gpu_compute)) busy[Resource::link] = 0;
    if (speeds(Resource::ram)) busy[Resource::cpu_compute] = 0;
    seconds += std::min(timing.total.seconds, std::ranges::max(busy.values));
  }
  return seconds;
}

}  // namespace

Pace pace_on(const Machine& machine, const Found& plan) {
  Account account;
  for (const PhaseTiming& timing : simulate(plan.forecast.schedule, machine)) account.add(timing.total);
  return {plan.cost * account.seconds / plan.forecast.total().seconds, account};
}

Replanner::Replanner(const Situation& situation, const Aims& aims, ModelShelf& models, const Outcome& outcome)
    : base_(outcome.plans.empty() ? situation : outcome.plans.front().situation),
      aims_(aims),
      models_(models),
      outcome_(outcome),
      steps_(short_search_steps) {
  // The default would grow with the GPU.
  aims_.margin = margin_of(situation, aims);
  // A step of training is slow to settle, and has no bound.
  if (situation.scenario.job.kind == JobKind::train) {
    steps_ /= 4;
    return;
  }
  if (outcome.plans.empty() || situation.scenario.engine.name) return;
  const Found& best = outcome.plans.front();
  if (steps_of(best.forecast.schedule) <= short_search_steps / 2) return;
  for (const Kind& kind : space_for(situation, aims, models).kinds) {
    if (kind.name != best.source || !kind.bound) continue;
    tightness_ = std::min(1.0, kind.bound(best.point) / best.cost);
    steps_ = 1;
  }
}

/// A kind with a bound finds its own way. The others climb on from their best point.
Space Replanner::warm_space(const Situation& trial) const {
  // The batch or the flags may not suit another number of GPUs.
  if (trial.machine().gpus.size() != base_.machine().gpus.size()) check_job(trial);
  Space space = space_for(trial, aims_, models_);
  for (Kind& kind : space.kinds) {
    const auto known = std::ranges::find(outcome_.plans, kind.name, &Found::source);
    if (kind.bound || known == outcome_.plans.end() || known->point.size() != kind.knobs.size()) continue;
    for (std::size_t index = 0; index < kind.knobs.size(); ++index)
      kind.knobs[index].start = std::min(known->point[index], kind.knobs[index].values - 1);
  }
  return space;
}

std::optional<Pace> Replanner::with_all(std::span<const Upgrade> upgrades) const {
  return if_possible([&] {
    const Space space = warm_space(upgraded(base_, upgrades));
    return pace_of(search(space, {.alternatives = false, .steps = long_search_steps}));
  });
}

/// More room does nothing for a schedule that is already written, and neither does a part that it leaves
/// idle. A long one is not simulated again for a gain that must be under 1%.
Pace Replanner::unchanged_plan(const Upgrade& upgrade, const Situation& trial) const {
  const Found& best = outcome_.plans.front();
  const Account before = best.forecast.total();
  const bool matters =
      std::ranges::any_of(upgrade.speeds, [&](Resource part) { return before.busy[part] > 0; });
  const bool hopeless = tightness_ && 1.01 * least_seconds(best.forecast, upgrade) > before.seconds;
  return matters && !hopeless ? pace_on(trial.machine(), best) : Pace{best.cost, before};
}

/// Where simulations are dear, it keeps the kinds that did best, and their points that promise a real gain.
/// More RAM can make a winner of any kind that computes there.
void Replanner::narrow(Space& space, const Upgrade& upgrade, double to_beat) const {
  constexpr std::size_t most_kinds = 2;
  constexpr double real_gain = 1.03;
  const std::span leaders = std::span(outcome_.plans).first(std::min(most_kinds, outcome_.plans.size()));
  const auto trails = [&](const Kind& kind) {
    if (kind.bound && upgrade.subject == "ram_size") return false;
    return std::ranges::find(leaders, kind.name, &Found::source) == leaders.end();
  };
  const bool dear = steps_ < short_search_steps;
  if (dear && !std::ranges::all_of(space.kinds, trails)) std::erase_if(space.kinds, trails);
  rule_out_from(tightness_ ? to_beat * *tightness_ / real_gain : to_beat, space);
}

std::optional<Pace> Replanner::with_one(const Upgrade& upgrade) const {
  return if_possible([&] {
    const Situation trial = upgraded(base_, {&upgrade, 1});
    const Pace kept = unchanged_plan(upgrade, trial);
    Space space = warm_space(trial);
    narrow(space, upgrade, kept.cost);
    const std::optional<Pace> found =
        pace_of(search(space, {.alternatives = false, .all_cores = false, .steps = steps_}));
    return found && found->cost < kept.cost ? *found : kept;
  });
}

std::optional<Pace> Replanner::with_weights(const std::string& type) const {
  constexpr double much_smaller = 0.85;
  const Effort effort{.alternatives = false, .steps = 40'000};
  Scenario scenario = base_.scenario;
  scenario.model.weights = TypedName{type, "model.weights"};
  scenario.model.weights_size.reset();
  scenario.mark_given("model.weights");
  return if_possible([&]() -> std::optional<Pace> {
    const Situation smaller = situation_of(scenario, models_);
    if (all_weights(smaller) > much_smaller * all_weights(base_)) return {};
    // The best plan is tried first, as the scenario's own, unless that would use up the effort.
    const Phase& last = outcome_.plans.front().forecast.schedule.phases.back();
    if (!scenario.engine.name && std::ssize(last.steps) > effort.steps / 8) {
      const Space space = space_for(cleared_of_plan(smaller, aims_), aims_, models_);
      if (space.kinds.front().bound) return pace_of(search(space, effort));
    }
    return pace_of(find_plans(smaller, aims_, models_, effort));
  });
}

}  // namespace spillcast::planner
