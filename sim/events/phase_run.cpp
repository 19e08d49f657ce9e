#include "sim/events/phase_run.hpp"

#include <algorithm>

#include "sim/events/activities.hpp"
#include "sim/events/resource_book.hpp"

namespace spillcast {
namespace {

struct PricedStep {
  std::optional<std::int32_t> paging;
  std::int32_t main = 0;
  std::optional<std::int32_t> alongside;
  bool blocks_host = false;
  std::optional<double> issue_seconds;
  double bytes = 0;
  double flops = 0;
};

class PhaseSimulation {
 public:
  PhaseSimulation(const Schedule& schedule, const Machine& machine, const Phase& phase,
                  std::size_t iterations)
      : schedule_(schedule),
        machine_(machine),
        phase_(phase),
        costs_(schedule, machine, phase),
        steps_(phase.steps.size()),
        stream_ends_(schedule.streams.size(), no_activity),
        issuers_(schedule.execution.one_issuer ? 1 : stages_in(schedule), no_activity),
        constant_(schedule, machine) {
    for (ResourceId resource = 0; resource < constant_.resources(); ++resource) graph_.add_resource(1);
    const std::size_t turns = iterations * phase.steps.size();
    graph_.reserve(2 * turns);
    price_of_.reserve(2 * turns);
    turns_.reserve(turns);
    prices_.reserve(phase.steps.size() + turns / 4);
    prices_.emplace_back();
  }

  void add_iteration(std::int64_t iteration) {
    const bool first = accounts_.empty();
    ResourceBook varying(schedule_, machine_);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = phase_.steps[index];
      const bool varies = costs_.varies(step);
      if (first || varies) steps_[index] = price_step(step, iteration, varies ? varying : constant_);
      add_step(step, steps_[index]);
    }
    accounts_.push_back(varying.account_with(constant_));
  }

  PhaseRun run(std::int32_t phase, std::span<const std::int64_t> iterations, std::size_t first_recorded,
               std::size_t recorded) {
    const std::vector<ActivityTime> times = run_activities(graph_);
    ActivityId last = 0;
    double previous_end = 0;
    PhaseRun result;
    result.steps.reserve(recorded * steps_.size());
    for (std::size_t sample = 0; sample < iterations.size(); ++sample) {
      const bool records = sample >= first_recorded && sample - first_recorded < recorded;
      for (std::size_t index = 0; index < steps_.size(); ++index) {
        const Turn& turn = turns_[sample * steps_.size() + index];
        if (times[turn.last].end >= times[last].end) last = turn.last;
        if (!records) continue;
        result.steps.push_back({phase, static_cast<std::int32_t>(index), iterations[sample],
                                times[turn.first].start, times[turn.last].end, turn.bytes, turn.flops});
      }
      accounts_[sample].seconds = times[last].end - previous_end;
      accounts_[sample].critical = critical_path(times, last, previous_end);
      previous_end = times[last].end;
    }
    result.iterations = std::move(accounts_);
    return result;
  }

 private:
  struct Turn {
    ActivityId first;
    ActivityId last;
    double bytes;
    double flops;
  };
  static constexpr std::int32_t launch_price = 0;

  /// Each stage of a pipeline has a thread that starts its work, unless the program has but one.
  std::int32_t issuer_of(const Stream& stream) const {
    return issuers_.size() > 1 && on_gpu(stream.kind) ? stream.device : 0;
  }

  PricedStep price_step(const Step& step, std::int64_t iteration, ResourceBook& book) {
    const StepWork work = costs_.work_of(step, iteration);
    const Stream& stream = schedule_.streams[step.stream];
    book.add_launch(issuer_of(stream),
                    work.issue_seconds.value_or(0) + (step.kind == StepKind::host ? work.main.latency : 0));
    const auto price = [&](const Work& part) {
      prices_.push_back(book.price(part, stream));
      return static_cast<std::int32_t>(prices_.size() - 1);
    };
    PricedStep priced{.main = price(work.main),
                      .blocks_host = work.blocks_host,
                      .issue_seconds = work.issue_seconds,
                      .bytes = work.bytes,
                      .flops = work.main.meters[Meter::gpu_flops] + work.main.meters[Meter::cpu_flops]};
    if (work.paging) priced.paging = price(*work.paging);
    if (work.alongside) priced.alongside = price(*work.alongside);
    return priced;
  }

  ActivityId add_activity(std::int32_t price, std::span<const ActivityId> after, double extra_latency = 0) {
    const Priced& priced = prices_[price];
    Activity activity = priced.activity;
    activity.latency += extra_latency;
    price_of_.push_back(price);
    return graph_.add(activity, {priced.demands.data(), priced.demand_count}, after);
  }

  void add_step(const Step& step, const PricedStep& priced) {
    const bool driver_runs_it = on_gpu(schedule_.streams[step.stream].kind);
    ActivityId& issuer = issuers_[issuer_of(schedule_.streams[step.stream])];
    after_.assign(1, stream_ends_[step.stream]);
    if (priced.issue_seconds > 0) issuer = add_activity(launch_price, {&issuer, 1}, *priced.issue_seconds);
    if (priced.issue_seconds) after_.push_back(issuer);
    bool crosses_driver = false;
    const auto iteration_start = std::ssize(turns_) / std::ssize(steps_) * std::ssize(steps_);
    for (const Wait& wait : step.waits) {
      const std::int64_t turn = iteration_start - wait.iterations_back * std::ssize(steps_) + wait.step;
      if (turn < 0) continue;
      // Waking delays the step only where it really had to wait, so it is an activity of its own.
      const bool wakes = !driver_runs_it && machine_.cpu.wake_s > 0;
      const ActivityId ended = turns_[turn].last;
      after_.push_back(wakes ? add_activity(launch_price, {&ended, 1}, machine_.cpu.wake_s) : ended);
      crosses_driver |= on_gpu(schedule_.streams[phase_.steps[wait.step].stream].kind) != driver_runs_it;
    }
    const ActivityId first = add_activity(priced.paging.value_or(priced.main), after_,
                                          crosses_driver ? machine_.driver.synchronize_s : 0);
    const ActivityId last = priced.paging ? add_activity(priced.main, {&first, 1}) : first;
    stream_ends_[step.stream] = last;
    if (priced.alongside) issuer = add_activity(*priced.alongside, {&issuer, 1});
    if (priced.blocks_host) issuer = last;
    turns_.push_back({first, last, priced.bytes, priced.flops});
  }

  /// Walks back from `last` to the time `since`.
  ResourceSeconds critical_path(const std::vector<ActivityTime>& times, ActivityId last, double since) const {
    ResourceSeconds spent;
    for (ActivityId id = last; id != no_activity && times[id].end > since; id = times[id].gate) {
      const Priced& priced = prices_[price_of_[id]];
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
  const Phase& phase_;
  StepCosts costs_;
  ActivityGraph graph_;
  std::vector<Priced> prices_;
  /// Indexed by activity.
  std::vector<std::int32_t> price_of_;
  std::vector<PricedStep> steps_;
  std::vector<Turn> turns_;
  std::vector<ActivityId> stream_ends_;
  /// What each issuing thread did last.
  std::vector<ActivityId> issuers_;
  std::vector<ActivityId> after_;
  /// The work of the steps that are the same in every iteration.
  ResourceBook constant_;
  std::vector<Account> accounts_;
};

}  // namespace

PhaseRun run_phase(const Schedule& schedule, const Machine& machine, std::int32_t phase,
                   std::span<const std::int64_t> iterations, std::size_t first_recorded,
                   std::size_t recorded) {
  PhaseSimulation simulation(schedule, machine, schedule.phases[phase], iterations.size());
  for (const std::int64_t iteration : iterations) simulation.add_iteration(iteration);
  return simulation.run(phase, iterations, first_recorded, recorded);
}

}  // namespace spillcast
