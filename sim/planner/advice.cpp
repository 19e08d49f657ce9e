#include "sim/planner/advice.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "sim/forecast/figures.hpp"
#include "sim/forecast/scale_rate.hpp"

namespace spillcast::planner {
namespace {

/// By how much the bottleneck must speed up to hold no more of the time than the next resource.
double lead_of(const Account& account, Resource bottleneck) {
  double next = 0;
  for (std::size_t index = 0; index < resource_count; ++index) {
    if (static_cast<Resource>(index) != bottleneck)
      next = std::max({next, account.busy.values[index], account.critical.values[index]});
  }
  return account.critical[bottleneck] / std::max(next, 1e-12);
}

}  // namespace

Replanner::Replanner(const Situation& situation, const Aims& aims, ModelShelf& models, const Outcome& outcome)
    : base_(outcome.plans.empty() ? situation : outcome.plans.front().situation),
      aims_(aims),
      models_(models),
      outcome_(outcome) {
  // The default would grow with the GPU.
  aims_.margin = aims.margin.value_or(default_margin(situation.machine()));
}

/// A kind with a bound finds its own way. The others climb on from their best point.
void Replanner::start_warm(Space& space) const {
  for (Kind& kind : space.kinds) {
    const auto known = std::ranges::find(outcome_.plans, kind.name, &Found::kind);
    if (kind.bound || known == outcome_.plans.end() || known->point.size() != kind.knobs.size()) continue;
    for (std::size_t index = 0; index < kind.knobs.size(); ++index)
      kind.knobs[index].start = std::min(known->point[index], kind.knobs[index].values - 1);
  }
}

std::optional<Found> Replanner::with(std::span<const Upgrade> upgrades, std::int64_t steps,
                                     bool all_cores) const {
  try {
    const Situation trial = upgraded(base_, upgrades);
    Space space = space_for(trial, aims_, models_);
    start_warm(space);
    Outcome found = search(space, {.alternatives = false, .all_cores = all_cores, .steps = steps});
    std::optional<Found> best;
    if (!found.plans.empty()) best = std::move(found.plans.front());
    if (outcome_.plans.empty() || (best && best->cost <= outcome_.plans.front().cost)) return best;
    // So short a search can miss the plan that was best before.
    Forecast kept = forecast(trial);
    if (!kept.fits || (best && best->cost <= cost_of(trial, kept))) return best;
    const double cost = cost_of(trial, kept);
    return Found{outcome_.plans.front().kind, trial, std::move(kept), cost};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input) throw;
    return {};
  }
}

std::vector<Gain> gains_of_upgrades(const Replanner& replanner) {
  constexpr std::int64_t steps = 40'000;
  std::vector<Upgrade> upgrades = single_upgrades(replanner.situation());
  std::vector<std::optional<Found>> plans(upgrades.size());
  for_each_index(upgrades.size(), [&](std::size_t index) {
    plans[index] = replanner.with({&upgrades[index], 1}, steps, false);
  });
  std::vector<Gain> gains;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    if (std::optional<Found>& plan = plans[index])
      gains.push_back({std::move(upgrades[index]), std::move(*plan)});
  }
  return gains;
}

std::optional<Turn> turn_of_bottleneck(const Found& plan) {
  constexpr double largest_factor = 32;
  Turn turn{bottleneck_of(plan.forecast.total()), 1, {}, plan.forecast.total()};
  if (turn.from == Resource::launch) return {};
  // Each step goes just past where the shares say that the two meet, and at least a little further.
  for (double least_step = 1.1; bottleneck_of(turn.account) == turn.from && turn.factor < largest_factor;
       least_step *= least_step) {
    turn.factor =
        std::min(largest_factor, turn.factor * std::max(least_step, 1.05 * lead_of(turn.account, turn.from)));
    turn.machine = plan.situation.machine();
    scale_rate(turn.machine, turn.from, turn.factor);
    turn.account = {};
    for (const PhaseTiming& timing : simulate(plan.forecast.schedule, turn.machine))
      turn.account.add(timing.total);
  }
  return turn;
}

}  // namespace spillcast::planner
