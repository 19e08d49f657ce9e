#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace spillcast {

using ResourceId = std::int32_t;
using ActivityId = std::int32_t;
inline constexpr ActivityId no_activity = -1;

/// An activity that progresses at rate r takes `weight` * r of the resource's capacity.
struct Demand {
  ResourceId resource = 0;
  double weight = 1;
};

/// It starts once all that it follows has ended, waits out `latency` using nothing, and then works through
/// `amount` at its max-min fair rate.
struct Activity {
  double latency = 0;
  double amount = 0;
  double max_rate = std::numeric_limits<double>::infinity();
};

/// Work for the event engine. An activity can follow only earlier ones, so there are no cycles.
class ActivityGraph {
 public:
  ResourceId add_resource(double capacity);
  /// Entries of `after` that are `no_activity` are ignored.
  ActivityId add(const Activity& activity, std::span<const Demand> demands,
                 std::span<const ActivityId> after);
  void reserve(std::size_t activities);

  std::size_t size() const { return activities_.size(); }
  const std::vector<double>& capacities() const { return capacities_; }
  const Activity& activity(ActivityId id) const { return activities_[id]; }
  std::span<const Demand> demands(ActivityId id) const {
    return {demands_.data() + first_demand_[id], demands_.data() + first_demand_[id + 1]};
  }
  std::span<const ActivityId> after(ActivityId id) const {
    return {after_.data() + first_after_[id], after_.data() + first_after_[id + 1]};
  }

 private:
  std::vector<double> capacities_;
  std::vector<Activity> activities_;
  std::vector<Demand> demands_;
  std::vector<ActivityId> after_;
  std::vector<std::uint32_t> first_demand_{0};
  std::vector<std::uint32_t> first_after_{0};
};

/// Seconds from the start. `start` comes before the latency.
struct ActivityTime {
  double start = 0;
  double end = 0;
  /// Of the activities that it follows, the one that ended last: its step back along the critical path.
  /// Of several that ended together, the one added last.
  ActivityId gate = no_activity;
};

/// Deterministic, and free of global state. The result is indexed by activity.
std::vector<ActivityTime> run_activities(const ActivityGraph& graph);

}  // namespace spillcast
