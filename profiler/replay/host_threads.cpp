#include <algorithm>

#include "profiler/replay/draft.hpp"
#include "profiler/replay/host_waits.hpp"

namespace spillcast::replay {
namespace {

/// A stream holds about this many launches, and then makes the next caller wait. Some entries are not work,
/// so one that holds half as many may already be full.
constexpr std::ptrdiff_t queue_depth = 1024;
/// Only so many launches apart are tied to the queue's depth, which saves an edge on each of the others.
constexpr std::ptrdiff_t queue_stride = 32;
constexpr std::size_t least_polls = 3;
/// A launch that does not wait takes the host no longer than this.
constexpr Nanoseconds longest_usual_launch = 10 * microsecond;

/// Follows one thread's calls, and adds a point for each that queues work or waits.
class ThreadWalk {
 public:
  ThreadWalk(Draft& draft, HostWaits& waits, LaneId lane)
      : draft_(draft), graph_(draft.graph), trace_(draft.trace), recording_(draft.recording), waits_(waits) {
    thread_.lane = lane;
    thread_.first = static_cast<NodeId>(graph_.nodes.size());
  }

  void run() {
    const std::vector<SpanId>& calls = recording_.calls[thread_.lane];
    find_usual_launch(calls);
    Nanoseconds busy_until = -max_trace_time;
    for (const SpanId call : calls) {
      const CallKind kind = recording_.call_kind(call);
      if (kind == CallKind::poll && graph_.node_of[call] == no_node) {
        polls_.push_back(call);
        continue;
      }
      end_polling();
      if (const NodeId work = graph_.node_of[call]; work != no_node) {
        add_launch(call, work);
      } else if (trace_.start(call) < busy_until || !follow(call, kind)) {
        continue;
      }
      busy_until = std::max(busy_until, trace_.end(call));
    }
    thread_.end = static_cast<NodeId>(graph_.nodes.size());
    if (thread_.end > thread_.first) graph_.threads.push_back(thread_);
  }

 private:
  void find_usual_launch(const std::vector<SpanId>& calls) {
    std::vector<Nanoseconds> durations;
    for (const SpanId call : calls) {
      if (graph_.node_of[call] != no_node) durations.push_back(trace_.duration(call));
    }
    if (durations.empty()) return;
    const auto quartile = durations.begin() + std::ssize(durations) / 4;
    std::ranges::nth_element(durations, quartile);
    usual_launch_ = std::min(*quartile, longest_usual_launch);
  }

  NodeId add_point(NodeKind kind, SpanId call, Nanoseconds time) {
    if (last_ != no_node) time = std::max(time, graph_.nodes[last_].end);
    const NodeId id = draft_.add_node({time, time, call, kind});
    if (last_ != no_node) draft_.add_edge(id, {last_});
    return last_ = id;
  }

  NodeId add_wait(SpanId call, Interval waiting, std::span<const Edge> edges) {
    add_point(NodeKind::point, call, waiting.start);
    const NodeId wake = add_point(NodeKind::wake, call, waiting.end);
    for (const Edge& edge : edges) draft_.add_edge(wake, edge);
    return wake;
  }

  /// Polls in a row are a wait, if they stopped as soon as the thread's own work had ended.
  void end_polling() {
    const NodeId polled = marked_ != no_node ? marked_ : launched_;
    if (polls_.size() >= least_polls && polled != no_node) {
      const Interval loop{trace_.start(polls_.front()), trace_.end(polls_.back())};
      for (const NodeId work : {polled, launched_}) {
        const Nanoseconds end = graph_.end_of(work);
        if (end < trace_.start(polls_.end()[-2]) - rounding || end > loop.end ||
            loop.length() <= longest_latency)
          continue;
        const Edge edge{graph_.last_part(work), EdgeKind::wait, true};
        add_wait(polls_.back(), loop, {&edge, 1});
        break;
      }
    }
    polls_.clear();
  }

  /// Returns whether the call waited.
  bool follow(SpanId call, CallKind kind) {
    if (kind == CallKind::record_event) marked_ = launched_;
    // Older traces leave out the calls that record events.
    const NodeId marked = marked_ == no_node ? launched_ : marked_;
    if (kind == CallKind::order_stream && !waits_.order_streams(call, marked)) awaited_ = marked;
    if (!is_synchronization(kind)) return false;
    const std::vector<Edge> edges = waits_.awaited_by(call, launched_, marked);
    if (edges.empty() && kind == CallKind::free) return false;
    add_wait(call, {trace_.start(call), trace_.end(call)}, edges);
    return true;
  }

  void add_launch(SpanId call, NodeId work) {
    const int stream = draft_.stream_of(work);
    thread_.streams |= std::uint64_t{1} << (stream % 64);
    graph_.node_of[call] = add_launch_points(call, work, stream);
    // An unnamed event is taken to be the last one recorded, and the stream that waits to be the next one
    // used.
    if (awaited_ != no_node && draft_.stream_of(awaited_) != stream) {
      draft_.add_edge(work, {graph_.last_part(awaited_), EdgeKind::event, true});
    }
    awaited_ = no_node;
    launched_ = work;
  }

  /// Returns the point at which the work is queued.
  NodeId add_launch_points(SpanId call, NodeId work, int stream) {
    const Node node = graph_.nodes[work];
    const Interval whole{std::min(trace_.start(call), node.start), trace_.end(call)};
    if (blocks_caller(recording_, node.span)) {
      const Edge copy{work, EdgeKind::blocking_copy};
      return add_wait(call, whole, {&copy, 1}) - 1;
    }
    const Nanoseconds queued = std::min(whole.end, node.start);
    const std::vector<NodeId>& queue = graph_.streams[stream].work;
    const std::ptrdiff_t place = std::ranges::lower_bound(queue, work) - queue.begin();
    const CallKind kind = recording_.call_kind(call);
    const bool slow = queued - whole.start > 2 * usual_launch_ && kind != CallKind::graph_launch;
    const std::ptrdiff_t ended = slow ? std::min(place, draft_.ended_by(stream, queued)) : 0;
    if (ended > 0 && graph_.end_of(queue[ended - 1]) > whole.start) {
      const bool full = place - ended >= queue_depth / 2;
      const bool drains = ended == place && crosses_link(node.work) &&
                          (kind == CallKind::blocking_copy || whole.length() > longest_latency);
      if (full || drains) {
        const Edge edge{graph_.last_part(queue[ended - 1]), full ? EdgeKind::queue : EdgeKind::blocking_copy,
                        kind != CallKind::blocking_copy};
        return add_wait(call, {whole.start + usual_launch_, queued}, {&edge, 1});
      }
    }
    const Nanoseconds before = last_ == no_node ? -max_trace_time : graph_.nodes[last_].end;
    const NodeId point = add_point(NodeKind::point, call, queued);
    if (place >= queue_depth && place % queue_stride == 0 &&
        graph_.end_of(queue[place - queue_depth]) < before) {
      draft_.add_edge(point, {graph_.last_part(queue[place - queue_depth]), EdgeKind::queue, true});
    }
    return point;
  }

  Draft& draft_;
  Dependencies& graph_;
  const Trace& trace_;
  const Recording& recording_;
  HostWaits& waits_;
  Thread thread_;
  Nanoseconds usual_launch_ = 0;
  std::vector<SpanId> polls_;
  NodeId last_ = no_node;
  /// The work that the thread queued last, had queued last when it recorded an event, and waits for next.
  NodeId launched_ = no_node;
  NodeId marked_ = no_node;
  NodeId awaited_ = no_node;
};

}  // namespace

void add_host_threads(Draft& draft) {
  Dependencies& graph = draft.graph;
  const auto work_end = static_cast<NodeId>(graph.nodes.size());
  const auto call_of = [&](NodeId id) {
    return graph.nodes[id].kind == NodeKind::work ? draft.recording.call_of(graph.nodes[id].span) : no_span;
  };
  // Until its thread is walked, a call's entry is the first of the work that it queued.
  for (NodeId id = origin; id < work_end; ++id) {
    if (call_of(id) == no_span) continue;
    NodeId& first = graph.node_of[call_of(id)];
    if (first == no_node || graph.nodes[id].start < graph.nodes[first].start) first = id;
  }
  HostWaits waits(draft);
  for (LaneId lane = 0; lane < std::ssize(draft.recording.calls); ++lane)
    ThreadWalk(draft, waits, lane).run();
  for (NodeId id = origin; id < work_end; ++id) {
    if (call_of(id) != no_span) draft.add_edge(id, {graph.node_of[call_of(id)], EdgeKind::launch});
  }
}

}  // namespace spillcast::replay
