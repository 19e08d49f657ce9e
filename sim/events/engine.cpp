#include <algorithm>
#include <utility>

#include "sim/events/activities.hpp"
#include "sim/events/event_queue.hpp"
#include "sim/events/fair_share.hpp"

namespace spillcast {
namespace {

/// Only activities that share resources pass through the queue. Any other is given its times as soon as those
/// before it have theirs, however far ahead of the clock that is.
class Engine {
 public:
  explicit Engine(const ActivityGraph& graph)
      : graph_(graph),
        share_(graph.capacities()),
        times_(graph.size(), {0, not_ended}),
        waits_(graph.size()) {}

  std::vector<ActivityTime> run() && {
    for (ActivityId id = 0; id < std::ssize(times_); ++id) start_or_wait(id);
    while (!queue_.empty()) {
      // Rates are solved once for all that happens at one instant.
      if (share_.is_stale() && queue_.next().time > now_) apply_new_rates();
      const EventQueue::Event event = queue_.next();
      queue_.pop();
      now_ = event.time;
      if (running_[event.running].working) {
        finish(event.activity, event.running);
      } else {
        begin_work(event.activity, event.running);
      }
    }
    return std::move(times_);
  }

 private:
  static constexpr double not_ended = -1;

  struct Running {
    bool working = false;
    double rate = 0;
    /// The amount that was left at time `since`.
    double left = 0;
    double since = 0;
  };

  /// An activity waits in the list of just one unfinished predecessor at a time, so the graph is never
  /// inverted.
  struct Wait {
    ActivityId first_waiter = no_activity;
    ActivityId next_waiter = no_activity;
    std::uint32_t predecessors_ended = 0;
  };

  void start_or_wait(ActivityId id) {
    const std::span<const ActivityId> after = graph_.after(id);
    Wait& wait = waits_[id];
    ActivityTime& time = times_[id];
    for (; wait.predecessors_ended < after.size(); ++wait.predecessors_ended) {
      const ActivityId earlier = after[wait.predecessors_ended];
      const double end = times_[earlier].end;
      if (end == not_ended) {
        wait.next_waiter = waits_[earlier].first_waiter;
        waits_[earlier].first_waiter = id;
        return;
      }
      if (end > time.start || (end == time.start && earlier > time.gate)) {
        time.start = end;
        time.gate = earlier;
      }
    }
    start(id);
  }

  void start(ActivityId id) {
    const Activity& activity = graph_.activity(id);
    const double ready = times_[id].start + activity.latency;
    if (activity.amount == 0 || graph_.demands(id).empty())
      return set_end(id, ready + activity.amount / activity.max_rate);
    const RunningId running = take_running_id();
    if (ready <= now_) return begin_work(id, running);
    running_[running].working = false;
    queue_.push({ready, id, running});
  }

  void set_end(ActivityId id, double end) {
    times_[id].end = end;
    if (waits_[id].first_waiter != no_activity) to_wake_.push_back(waits_[id].first_waiter);
  }

  void begin_work(ActivityId id, RunningId running) {
    const Activity& activity = graph_.activity(id);
    const double rate = share_.join(running, graph_.demands(id), activity.max_rate);
    running_[running] = {true, rate, activity.amount, now_};
    queue_.push({now_ + activity.amount / rate, id, running});
  }

  void finish(ActivityId id, RunningId running) {
    share_.leave(running);
    free_ids_.push_back(running);
    set_end(id, now_);
    while (!to_wake_.empty()) {
      ActivityId waiter = to_wake_.back();
      to_wake_.pop_back();
      while (waiter != no_activity) start_or_wait(std::exchange(waiter, waits_[waiter].next_waiter));
    }
  }

  void apply_new_rates() {
    for (const RunningId id : share_.update()) {
      Running& work = running_[id];
      const double rate = share_.rate(id);
      if (rate == work.rate) continue;
      work.left = std::max(0.0, work.left - work.rate * (now_ - work.since));
      work.since = now_;
      work.rate = rate;
      queue_.move(id, now_ + work.left / rate);
    }
  }

  RunningId take_running_id() {
    if (free_ids_.empty()) {
      running_.emplace_back();
      return static_cast<RunningId>(running_.size() - 1);
    }
    const RunningId id = free_ids_.back();
    free_ids_.pop_back();
    return id;
  }

  const ActivityGraph& graph_;
  FairShare share_;
  EventQueue queue_;
  std::vector<ActivityTime> times_;
  std::vector<Wait> waits_;
  std::vector<Running> running_;
  std::vector<RunningId> free_ids_;
  /// The heads of the lists of waiters whose predecessor now has an end.
  std::vector<ActivityId> to_wake_;
  double now_ = 0;
};

}  // namespace

std::vector<ActivityTime> run_activities(const ActivityGraph& graph) {
  return Engine(graph).run();
}

}  // namespace spillcast
