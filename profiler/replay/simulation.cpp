#include <algorithm>
#include <array>
#include <utility>

#include "profiler/replay/timing.hpp"
#include "sim/events/activities.hpp"

namespace spillcast::replay {
namespace {

/// Each GPU's link, as resources of capacity 1.
enum OfLink : ResourceId { inward, outward, duplex, link_count };

/// A stream whose copies run apart. The kernel after a copy to the GPU needs it; a copy to the host needs the
/// kernels before it; and there are two buffers, so a copy runs at most one batch of kernels ahead.
struct Apart {
  ActivityId computed = no_activity;
  ActivityId copied_in = no_activity;
  ActivityId copied_out = no_activity;
  /// What frees the buffer for the present run of copies, and for the next.
  std::array<ActivityId, 2> fence{no_activity, no_activity};
  std::array<ActivityId, 2> next_fence{no_activity, no_activity};
  bool copying_in = false;
};

class Simulation {
 public:
  Simulation(const Recording& recording, const Dependencies& graph, Timing timing)
      : recording_(recording),
        graph_(graph),
        timing_(std::move(timing)),
        activity_of_(graph.nodes.size(), no_activity),
        apart_(graph.streams.size()) {
    for (std::size_t index = 0; index < link_count * recording.devices.size(); ++index)
      activities_.add_resource(1);
    activities_.reserve(2 * graph.nodes.size());
    if (std::ranges::count(timing_.freed, true) > 0) owed_.assign(graph.nodes.size(), no_activity);
    for (const NodeId id : graph.order) add(id);
    timing_.work = std::vector<double>();
  }

  Replayed run(bool with_times) {
    const std::vector<ActivityTime> times = run_activities(activities_);
    activities_ = {};
    const auto at = [&](double time) {
      return capped_sum(graph_.nodes[origin].start, to_nanoseconds(time / 1e9));
    };
    Replayed replayed;
    if (with_times) replayed.times.reserve(activity_of_.size());
    Interval before{max_trace_time, -max_trace_time};
    Interval after = before;
    for (NodeId id = origin; id < std::ssize(activity_of_); ++id) {
      const Node& node = graph_.nodes[id];
      const ActivityTime& time = times[activity_of_[id]];
      const Interval ran{at(time.start + timing_.gap[id]), at(time.end)};
      if (with_times) replayed.times.push_back(ran);
      if (!sets_window(recording_, node)) continue;
      before = {std::min(before.start, node.start), std::max(before.end, node.end)};
      after = {std::min(after.start, ran.start), std::max(after.end, ran.end)};
    }
    // What has no node, such as a page fault, keeps its distance from what has.
    const Interval& window = recording_.window;
    replayed.window = before.end < before.start
                          ? window
                          : Interval{after.start - (before.start - window.start),
                                     after.end + std::max<Nanoseconds>(0, window.end - before.end)};
    return replayed;
  }

 private:
  Apart* apart_of(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (!node.is_work()) return nullptr;
    const int stream = graph_.stream_of_lane[recording_.trace.lane_of(node.span)];
    return timing_.copies_apart[stream] ? &apart_[stream] : nullptr;
  }

  void follow_apart(Apart& stream, WorkKind kind) {
    if (kind == WorkKind::to_device && !stream.copying_in) {
      stream.fence = std::exchange(stream.next_fence, {stream.computed, stream.copied_out});
    }
    stream.copying_in = kind == WorkKind::to_device;
    after_.push_back(stream.copied_in);
    if (stream.copying_in) {
      after_.insert(after_.end(), stream.fence.begin(), stream.fence.end());
    } else {
      after_.push_back(stream.computed);
    }
    if (kind == WorkKind::to_host) after_.push_back(stream.copied_out);
  }

  /// Fills `after_`, and returns whether its first entry is still the gate.
  bool collect_edges(NodeId id) {
    const Apart* apart = apart_of(id);
    after_.clear();
    skipped_.clear();
    bool gate_kept = true;
    for (const Edge& edge : graph_.edges_of(id)) {
      const bool waits = edge.kind >= EdgeKind::wait && edge.kind <= EdgeKind::blocking_copy;
      const bool freed = waits && timing_.freed[id];
      std::vector<ActivityId>& list = freed ? skipped_ : after_;
      const bool dropped = (apart != nullptr && edge.kind == EdgeKind::stream) ||
                           (freed && edge.kind == EdgeKind::blocking_copy &&
                            graph_.nodes[edge.from].work != WorkKind::to_host);
      if (&edge == &graph_.gate(id)) gate_kept = !freed && !dropped;
      if (dropped) continue;
      list.push_back(activity_of_[edge.from]);
      if (const Apart* other = edge.kind == EdgeKind::device_wait ? apart_of(edge.from) : nullptr) {
        list.insert(list.end(), {other->computed, other->copied_out});
      }
      if (owed_.empty() || owed_[edge.from] == no_activity) continue;
      (edge.kind == EdgeKind::launch ? after_ : skipped_).push_back(owed_[edge.from]);
    }
    if (!skipped_.empty()) owed_[id] = skipped_.size() == 1 ? skipped_[0] : activities_.add({}, {}, skipped_);
    return gate_kept;
  }

  void add(NodeId id) {
    const Node& node = graph_.nodes[id];
    const bool gate_kept = collect_edges(id);
    Apart* apart = apart_of(id);
    if (apart != nullptr && node.kind == NodeKind::work) follow_apart(*apart, node.work);
    // A long gap belongs to the gate alone: should something else end later, the usual one follows that.
    double& gap = timing_.gap[id];
    const auto usual = static_cast<double>(graph_.usual_gap);
    if (gate_kept && after_.size() > 1 && gap > 2 * usual) {
      after_[0] = activities_.add({gap - usual}, {}, {after_.data(), 1});
      gap = usual;
    }
    const int device = crosses_link(node.work) ? recording_.device_of(node.span) : -1;
    const std::array<Demand, 2> demands{
        {{link_count * device + (node.work == WorkKind::to_host ? outward : inward)},
         {link_count * device + duplex, 0.5 / timing_.duplex_share}}};
    const ActivityId added = activities_.add({gap, timing_.work[id], 1},
                                             {demands.data(), device < 0 ? 0 : demands.size()}, after_);
    activity_of_[id] = added;
    if (apart == nullptr) return;
    (node.work == WorkKind::to_device ? apart->copied_in
     : node.work == WorkKind::to_host ? apart->copied_out
                                      : apart->computed) = added;
  }

  const Recording& recording_;
  const Dependencies& graph_;
  Timing timing_;
  ActivityGraph activities_;
  std::vector<ActivityId> activity_of_;
  /// By point: the work that its thread no longer waits for, and that what it queues must still follow.
  std::vector<ActivityId> owed_;
  std::vector<Apart> apart_;
  std::vector<ActivityId> after_;
  std::vector<ActivityId> skipped_;
};

}  // namespace

Replayed simulate_replay(const Recording& recording, const Dependencies& graph, Timing timing,
                         bool with_times) {
  return Simulation(recording, graph, std::move(timing)).run(with_times);
}

}  // namespace spillcast::replay
