#include "sim/events/phase_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/events/activities.hpp"
#include "sim/events/resource_book.hpp"

namespace spillcast {
namespace {

/// A `Priced` whose demands lie in a shared list, since most have none.
struct Price {
  Activity activity;
  std::uint32_t first_demand = 0;
  std::uint8_t demand_count = 0;
  Resource limit = Resource::launch;
  float memory_share = 0;
};

struct PricedStep {
  std::optional<std::int32_t> paging;
  std::optional<std::int32_t> alongside;
  std::int32_t main = 0;
  bool blocks_host = false;
  bool varies = false;
  std::optional<double> issue_seconds;
  double bytes = 0;
  double flops = 0;
};

/// One run of a step.
struct Turn {
  ActivityId first = no_activity;
  ActivityId last = no_activity;
  /// It cannot end before this, even if it shares nothing.
  double earliest_end = 0;
};

/// A thread that starts work. While it is sure to be ahead of that work, its launches need no activities.
struct Issuer {
  ActivityId last = no_activity;
  /// Of the launches since `last`.
  double pending_seconds = 0;
  /// When it ends the latest launch. Infinite, for unknown, once it has waited for anything.
  double clock = 0;
};

class PhaseSimulation {
 public:
  PhaseSimulation(const Schedule& schedule, const Machine& machine, std::int32_t phase,
                  std::size_t iterations, std::size_t recorded)
      : schedule_(schedule),
        machine_(machine),
        phase_index_(phase),
        phase_(schedule.phases[phase]),
        costs_(schedule, machine, phase_),
        steps_(iterations > 1 ? phase_.steps.size() : 1),
        stream_ends_(schedule.streams.size()),
        issuers_(schedule.execution.one_issuer ? 1 : stages_in(schedule)),
        constant_(schedule, machine) {
    for (ResourceId resource = 0; resource < constant_.resources(); ++resource) graph_.add_resource(1);
    const std::size_t turns = iterations * phase_.steps.size();
    graph_.reserve(2 * turns);
    price_of_.reserve(2 * turns);
    turns_.reserve(turns);
    prices_.reserve(phase_.steps.size() + turns / 4);
    prices_.emplace_back();
    demands_.reserve(prices_.capacity());
    result_.steps.reserve(recorded * phase_.steps.size());
  }

  void add_iteration(std::int64_t iteration, bool recorded) {
    const std::size_t first_turn = turns_.size();
    if (recorded && result_.steps.empty()) first_recorded_turn_ = first_turn;
    ResourceBook varying(schedule_, machine_);
    for (std::size_t index = 0; index < phase_.steps.size(); ++index) {
      const Step& step = phase_.steps[index];
      PricedStep& priced = steps_[std::min(index, steps_.size() - 1)];
      if (first_turn == 0 || priced.varies) priced = price_step(step, iteration, varying);
      add_step(step, priced, first_turn);
      if (!recorded) continue;
      result_.steps.push_back(
          {phase_index_, static_cast<std::int32_t>(index), iteration, 0, 0, priced.bytes, priced.flops});
    }
    result_.iterations.push_back(varying.account_with(constant_));
  }

  PhaseRun run() && {
    const std::vector<ActivityTime> times = run_activities(graph_);
    ActivityId last = 0;
    double previous_end = 0;
    auto turn = turns_.begin();
    for (Account& account : result_.iterations) {
      for (const auto end = turn + std::ssize(phase_.steps); turn != end; ++turn) {
        if (times[turn->last].end >= times[last].end) last = turn->last;
      }
      account.seconds = times[last].end - previous_end;
      account.critical = critical_path(times, last, previous_end);
      previous_end = times[last].end;
    }
    for (std::size_t index = 0; index < result_.steps.size(); ++index) {
      result_.steps[index].start = times[turns_[first_recorded_turn_ + index].first].start;
      result_.steps[index].end = times[turns_[first_recorded_turn_ + index].last].end;
    }
    return std::move(result_);
  }

 private:
  static constexpr std::int32_t launch_price = 0;

  /// Each stage of a pipeline has a thread that starts its work, unless the program has but one.
  std::int32_t issuer_of(const Stream& stream) const {
    return issuers_.size() > 1 && on_gpu(stream.kind) ? stream.device : 0;
  }

  PricedStep price_step(const Step& step, std::int64_t iteration, ResourceBook& varying) {
    const bool varies = costs_.varies(step);
    ResourceBook& book = varies ? varying : constant_;
    const StepWork work = costs_.work_of(step, iteration);
    const Stream& stream = schedule_.streams[step.stream];
    book.add_launch(issuer_of(stream),
                    work.issue_seconds.value_or(0) + (step.kind == StepKind::host ? work.main.latency : 0));
    const auto price = [&](const Work& part) {
      const Priced whole = book.price(part, stream);
      prices_.push_back({whole.activity, static_cast<std::uint32_t>(demands_.size()), whole.demand_count,
                         whole.limit, whole.memory_share});
      for (const Demand& demand : std::span(whole.demands).first(whole.demand_count))
        demands_.push_back(demand);
      return static_cast<std::int32_t>(prices_.size() - 1);
    };
    PricedStep priced{.main = price(work.main),
                      .blocks_host = work.blocks_host,
                      .varies = varies,
                      .issue_seconds = work.issue_seconds,
                      .bytes = work.bytes,
                      .flops = work.main.meters[Meter::gpu_flops] + work.main.meters[Meter::cpu_flops]};
    if (work.paging) priced.paging = price(*work.paging);
    if (work.alongside) priced.alongside = price(*work.alongside);
    return priced;
  }

  ActivityId add_activity(std::int32_t price, std::span<const ActivityId> after, double extra_latency = 0) {
    const Price& priced = prices_[price];
    Activity activity = priced.activity;
    activity.latency += extra_latency;
    price_of_.push_back(price);
    return graph_.add(activity, {demands_.data() + priced.first_demand, priced.demand_count}, after);
  }

  /// The activity with which its latest launch ends.
  ActivityId catch_up(Issuer& issuer) {
    if (issuer.pending_seconds > 0)
      issuer.last = add_activity(launch_price, {&issuer.last, 1}, std::exchange(issuer.pending_seconds, 0));
    return issuer.last;
  }

  void add_step(const Step& step, const PricedStep& priced, std::size_t first_turn) {
    const bool driver_runs_it = on_gpu(schedule_.streams[step.stream].kind);
    Turn& turn = stream_ends_[step.stream];
    after_.clear();
    after_.push_back(turn.last);
    double earliest_start = turn.earliest_end;
    bool crosses_driver = false;
    for (const Wait& wait : step.waits) {
      const std::int64_t index =
          static_cast<std::int64_t>(first_turn) - wait.iterations_back * std::ssize(phase_.steps) + wait.step;
      if (index < 0) continue;
      // Waking delays the step only where it really had to wait, so it is an activity of its own.
      const bool wakes = !driver_runs_it && machine_.cpu.wake_s > 0;
      const ActivityId ended = turns_[index].last;
      after_.push_back(wakes ? add_activity(launch_price, {&ended, 1}, machine_.cpu.wake_s) : ended);
      earliest_start = std::max(earliest_start, turns_[index].earliest_end);
      crosses_driver |= on_gpu(schedule_.streams[phase_.steps[wait.step].stream].kind) != driver_runs_it;
    }
    Issuer& issuer = issuers_[issuer_of(schedule_.streams[step.stream])];
    if (priced.issue_seconds) {
      issuer.pending_seconds += *priced.issue_seconds;
      issuer.clock += *priced.issue_seconds;
      if (issuer.clock >= earliest_start) after_.push_back(catch_up(issuer));
    }
    const Activity& main = prices_[priced.main].activity;
    turn.earliest_end = earliest_start + main.latency + main.amount;
    turn.first = add_activity(priced.paging.value_or(priced.main), after_,
                              crosses_driver ? machine_.driver.synchronize_s : 0);
    turn.last = priced.paging ? add_activity(priced.main, {&turn.first, 1}) : turn.first;
    turns_.push_back(turn);
    if (priced.alongside) {
      const ActivityId launched = catch_up(issuer);
      issuer = {add_activity(*priced.alongside, {&launched, 1}), 0, HUGE_VAL};
    }
    if (priced.blocks_host) issuer = {turn.last, 0, HUGE_VAL};
  }

  /// Walks back from `last` to the time `since`.
  ResourceSeconds critical_path(const std::vector<ActivityTime>& times, ActivityId last, double since) const {
    ResourceSeconds spent;
    for (ActivityId id = last; id != no_activity && times[id].end > since; id = times[id].gate) {
      const Price& priced = prices_[price_of_[id]];
      double seconds = times[id].end - std::max(since, times[id].start);
      if (priced.limit == Resource::gpu_compute) {
        // A kernel's floor is the price of being launched at all.
        const double floor = std::min(seconds, graph_.activity(id).latency);
        const double memory = std::min(seconds - floor, priced.memory_share * seconds);
        spent[Resource::launch] += floor;
        spent[Resource::gpu_memory] += memory;
        seconds -= floor + memory;
      } else if (priced.limit == Resource::cpu_compute) {
        spent[Resource::ram] += priced.memory_share * seconds;
        seconds *= 1 - priced.memory_share;
      }
      spent[priced.limit] += seconds;
    }
    return spent;
  }

  const Schedule& schedule_;
  const Machine& machine_;
  std::int32_t phase_index_;
  const Phase& phase_;
  StepCosts costs_;
  ActivityGraph graph_;
  std::vector<Price> prices_;
  std::vector<Demand> demands_;
  /// Indexed by activity.
  std::vector<std::int32_t> price_of_;
  /// Just the latest, where no second iteration needs them.
  std::vector<PricedStep> steps_;
  std::vector<Turn> turns_;
  std::size_t first_recorded_turn_ = 0;
  std::vector<Turn> stream_ends_;
  std::vector<Issuer> issuers_;
  std::vector<ActivityId> after_;
  /// The work of the steps that are the same in every iteration.
  ResourceBook constant_;
  PhaseRun result_;
};

}  // namespace

PhaseRun run_phase(const Schedule& schedule, const Machine& machine, std::int32_t phase,
                   std::span<const std::int64_t> iterations, std::size_t first_recorded,
                   std::size_t recorded) {
  PhaseSimulation simulation(schedule, machine, phase, iterations.size(), recorded);
  for (std::size_t sample = 0; sample < iterations.size(); ++sample)
    simulation.add_iteration(iterations[sample],
                             sample >= first_recorded && sample - first_recorded < recorded);
  return std::move(simulation).run();
}

}  // namespace spillcast
