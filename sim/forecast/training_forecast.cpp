#include "sim/forecast/training_forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "sim/events/training_cost.hpp"
#include "sim/forecast/plan_forecast.hpp"
#include "sim/model/training/recompute.hpp"
#include "sim/policies/layout.hpp"
#include "sim/policies/margin.hpp"
#include "sim/policies/training/recompute_order.hpp"
#include "sim/policies/training/settle_step.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

void check_plan(const Situation& situation) {
  const Plan& plan = situation.scenario.plan;
  for (const auto& [key, split] :
       {std::pair{"plan.split", plan.split}, {"plan.node_split", plan.node_split}}) {
    if (split.value_or(GpuSplit::data) == GpuSplit::data) continue;
    throw bad_input(
        key, fmt::format("training is not modelled under a {} split", name_of(*split)),
        "Use \"data\", and spill what one GPU cannot hold: its ranks then divide that among them.");
  }
  if (plan.host_memory != HostMemory::pinned && plan.host_memory != HostMemory::pageable) {
    throw bad_input("plan.host_memory",
                    fmt::format("training is not modelled with {} memory", name_of(plan.host_memory)),
                    "Use \"pinned\" or \"pageable\". A share of `disk` holds what RAM cannot.");
  }
}

bool leaves_first_tier(const std::optional<Shares>& shares, Tier first) {
  return shares && std::any_of(shares->begin() + static_cast<int>(first) + 1, shares->end(),
                               [](double share) { return share > 0; });
}

std::int32_t smallest_card(const Machine& machine) {
  const auto room = [](const Accelerator& card) { return card.memory.usable(); };
  return static_cast<std::int32_t>(std::ranges::min_element(machine.gpus, {}, room) - machine.gpus.begin());
}

Machine within_smallest_card(Machine machine) {
  if (machine.gpus.size() > 1) machine.gpus.front().memory = machine.gpus[smallest_card(machine)].memory;
  return machine;
}

/// Ranks each hold the whole state while they can.
TrainingStep step_for(const Situation& situation, const Machine& machine) {
  const Scenario& scenario = situation.scenario;
  const Plan& plan = scenario.plan;
  const Tier first = first_tier(machine);
  const bool spills = leaves_first_tier(plan.weights, first) || leaves_first_tier(plan.experts, first) ||
                      leaves_first_tier(plan.gradients, first) || leaves_first_tier(plan.optimizer, first) ||
                      plan.optimizer_compute == ComputeSide::cpu;
  TrainingStep step = timed_training_step(situation.model->graph, scenario.job, machine, spills);
  if (step.ranks() == 1 || spills) return step;
  const Schedule whole = settle_step(step, machine, scenario.job, plan, {}).schedule;
  const bool stays =
      std::ranges::all_of(whole.homes, [&](const Range& home) { return whole.tier_of(home) == first; });
  return stays ? step : timed_training_step(situation.model->graph, scenario.job, machine, true);
}

/// Hands every schedule that the plan allows to `visit`, until that returns true.
class Candidates {
 public:
  Candidates(const Situation& situation, std::function<bool(Schedule)> visit)
      : job_(situation.scenario.job),
        plan_(situation.scenario.plan),
        machine_(within_smallest_card(less_margin(situation.machine(), plan_))),
        first_(first_tier(machine_)),
        step_(step_for(situation, machine_)),
        visit_(std::move(visit)) {}

  void run() {
    if (plan_.recompute != Recompute::automatic) {
      settle(plan_.recompute == Recompute::none ? step_ : checkpointed(plan_.recompute), plan_);
      return;
    }
    const bool sends_away = leaves_first_tier(plan_.activations, first_);
    if (!settle(step_, plan_) && !sends_away) return;
    mix();
    // The fixed policies are candidates too, so that this one is never the slower.
    for (const Recompute fixed : {Recompute::layer, Recompute::sqrt}) {
      if (!done_) settle(checkpointed(fixed), plan_);
    }
    if (plan_.activations) return;
    Plan offloading = plan_;
    offloading.activations = first_ == Tier::gpu ? Shares{0, 1, 0} : Shares{0, 0, 1};
    settle(step_, offloading);
  }

 private:
  TrainingStep checkpointed(Recompute policy) const {
    const double layers = step_.graph().blocks + 2;
    const auto segment =
        static_cast<std::int32_t>(policy == Recompute::layer ? 1 : std::round(std::sqrt(layers)));
    return step_.recomputing(checkpoints(step_.graph(), segment));
  }

  /// Returns whether memory was short.
  bool settle(const TrainingStep& step, const Plan& plan) {
    if (done_) return false;
    SettledStep first = settle_step(step, machine_, job_, plan, {});
    const bool fitted = fits(first.schedule);
    const bool states_stay = std::ranges::any_of(first.schedule.buffers, [&](const Buffer& buffer) {
      constexpr Bytes notable_share = 50;
      return buffer.role == Role::optimizer && buffer.memory == 0 &&
             buffer.bytes > first.room / notable_share;
    });
    if (&step == &step_ && &plan == &plan_) room_ = first.room;
    done_ = visit_(std::move(first.schedule));
    if (!fitted || !first.overflowed) return !fitted;
    const auto lean = [&](const Leaning& leaning) {
      if (!done_) done_ = visit_(settle_step(step, machine_, job_, plan, leaning).schedule);
    };
    constexpr double headroom = 0.15;
    if (!plan.activations) lean({.headroom = headroom});
    if (!plan.optimizer && states_stay) lean({.optimizer_yields = true});
    return true;
  }

  /// The cheapest activations are computed again and the earliest of the rest are offloaded, in several
  /// proportions.
  void mix() {
    if (done_) return;
    const RecomputeOrder order(step_);
    const std::size_t enough = order.count_for(packable(room_), first_);
    std::size_t tried = 0;
    for (const double share : {0.2, 0.4, 0.6, 0.8, 1.0}) {
      const std::size_t count = share < 1 ? order.part_of(enough, share) : enough;
      if (count > std::exchange(tried, count) && !done_) settle(order.dropping(count), plan_);
    }
  }

  const Job& job_;
  const Plan& plan_;
  Machine machine_;
  Tier first_;
  TrainingStep step_;
  std::function<bool(Schedule)> visit_;
  bool done_ = false;
  /// What the homes leave the passes when nothing is computed again.
  Bytes room_ = 0;
};

/// Ranks wait for one another, so the slowest card sets the pace.
Forecast on_slowest_card(const Situation& situation, Schedule schedule) {
  const std::vector<Accelerator>& cards = situation.machine().gpus;
  const std::int32_t first = schedule.execution.first_card = smallest_card(situation.machine());
  Forecast slowest = forecast(situation, std::move(schedule));
  for (std::int32_t card = 0; card < std::ssize(cards) && slowest.fits; ++card) {
    if (cards[card].gpu.name == cards[first].gpu.name && cards[card].link.name == cards[first].link.name)
      continue;
    Schedule moved = slowest.schedule;
    moved.execution.first_card = card;
    Forecast other = forecast(situation, std::move(moved));
    if (is_better(slowest, other)) slowest = std::move(other);
  }
  return slowest;
}

}  // namespace

TrainingStep timed_training_step(const Graph& forward, const Job& job, const Machine& machine, bool sharded) {
  TrainingStep step = training_step(forward, job, machine, sharded);
  step.seconds = operation_seconds(step.blank, machine, step.tokens);
  return step;
}

Forecast forecast_training(const Situation& situation) {
  check_plan(situation);
  std::optional<Forecast> best;
  Candidates(situation, [&](Schedule schedule) {
    Forecast other = on_slowest_card(situation, std::move(schedule));
    if (!best || is_better(other, *best)) best = std::move(other);
    return false;
  }).run();
  return std::move(best).value();
}

bool training_fits(const Situation& situation) {
  check_plan(situation);
  bool found = false;
  Candidates(situation, [&](const Schedule& schedule) { return found = fits(schedule); }).run();
  return found;
}

}  // namespace spillcast
