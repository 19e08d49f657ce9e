#include "sim/planner/advice.hpp"

#include <algorithm>
#include <cmath>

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

Turn sped_up(const Found& plan, Resource part, double factor) {
  Turn turn{part, factor, plan.situation.machine()};
  scale_rate(turn.machine, part, factor);
  turn.pace = pace_on(turn.machine, plan);
  return turn;
}

/// Whether another resource has not only taken over, but is well ahead.
bool overshoots(const Turn& turn) {
  const Account& account = turn.pace.account;
  return account.critical[bottleneck_of(account)] > 1.5 * account.critical[turn.from];
}

}  // namespace

std::vector<Gain> gains_of_upgrades(const Replanner& replanner) {
  std::vector<Upgrade> upgrades = single_upgrades(replanner.situation());
  std::vector<std::optional<Pace>> paces(upgrades.size());
  // More cards come last and take longest, so they are begun first.
  for_each_index(upgrades.size(), [&](std::size_t begun) {
    const std::size_t index = upgrades.size() - 1 - begun;
    paces[index] = replanner.with_one(upgrades[index]);
  });
  std::vector<Gain> gains;
  for (std::size_t index = 0; index < paces.size(); ++index) {
    if (const std::optional<Pace>& pace = paces[index]) gains.push_back({std::move(upgrades[index]), *pace});
  }
  return gains;
}

std::vector<Gain> gains_of_types(const Replanner& replanner) {
  const Situation& now = replanner.situation();
  // The executor runs no quantised weights, and training takes none.
  if (now.machine().device || now.scenario.job.kind == JobKind::train) return {};
  const Engine* engine = now.engine();
  const bool gguf =
      (engine != nullptr && engine->reads_gguf) || now.scenario.model.name.text.ends_with(".gguf");
  const std::vector<const char*> types =
      gguf ? std::vector{"q8_0", "q4_k_m", "q3_k_m"} : std::vector{"int8", "int4"};
  std::vector<std::optional<Pace>> paces(types.size());
  for_each_index(types.size(),
                 [&](std::size_t index) { paces[index] = replanner.with_weights(types[index]); });
  std::vector<Gain> gains;
  for (std::size_t index = 0; index < types.size() && gains.size() < 2; ++index) {
    const std::string type = types[index];
    if (const std::optional<Pace>& pace = paces[index])
      gains.push_back({{"weights", type + " weights", {{"model.weights", type}}}, *pace});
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
  double still_limits = 1;
  while (bottleneck_of(turn.pace.account) == turn.from && turn.factor < largest_factor) {
    const double step = std::max(least_step, 1.05 * lead_of(turn.pace.account, turn.from));
    least_step *= least_step;
    still_limits = turn.factor;
    turn = sped_up(plan, turn.from, std::min(largest_factor, turn.factor * step));
  }
  // A kernel's memory traffic hides its arithmetic from the shares, so a step may have gone far too far.
  const bool hides = turn.from == Resource::ram || turn.from == Resource::gpu_memory;
  while (hides && overshoots(turn) && turn.factor > 1.15 * still_limits) {
    Turn between = sped_up(plan, turn.from, std::sqrt(still_limits * turn.factor));
    if (bottleneck_of(between.pace.account) == turn.from) {
      still_limits = between.factor;
    } else {
      turn = std::move(between);
    }
  }
  return turn;
}

}  // namespace spillcast::planner
