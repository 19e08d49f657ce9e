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

std::vector<Gain> gains_of_upgrades(const Replanner& replanner) {
  std::vector<Upgrade> upgrades = single_upgrades(replanner.situation());
  std::vector<std::optional<Pace>> paces(upgrades.size());
  for_each_index(upgrades.size(),
                 [&](std::size_t index) { paces[index] = replanner.with_one(upgrades[index]); });
  std::vector<Gain> gains;
  for (std::size_t index = 0; index < paces.size(); ++index) {
    if (const std::optional<Pace>& pace = paces[index]) gains.push_back({std::move(upgrades[index]), *pace});
  }
  return gains;
}

std::optional<Turn> turn_of_bottleneck(const Found& plan) {
  constexpr double largest_factor = 32;
  const Account before = plan.forecast.total();
  Turn turn{bottleneck_of(before), 1, {}, {plan.cost, before}};
  if (turn.from == Resource::launch) return {};
  // Each step goes just past where the shares say that the two meet, and at least a little further.
  double least_step = 1.1;
  while (bottleneck_of(turn.pace.account) == turn.from && turn.factor < largest_factor) {
    const double step = std::max(least_step, 1.05 * lead_of(turn.pace.account, turn.from));
    least_step *= least_step;
    turn.factor = std::min(largest_factor, turn.factor * step);
    turn.machine = plan.situation.machine();
    scale_rate(turn.machine, turn.from, turn.factor);
    turn.pace = pace_on(turn.machine, plan);
  }
  return turn;
}

}  // namespace spillcast::planner
