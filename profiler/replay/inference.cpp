#include <algorithm>
#include <map>

#include "profiler/replay/draft.hpp"

// Dependencies that no trace records, or that older ones do not.

namespace spillcast::replay {
namespace {

/// A thread that makes no call for this long may be waiting for another.
constexpr Nanoseconds quiet = 100 * microsecond;
/// Work starts within this time of the end of what it waited for.
constexpr Nanoseconds prompt = 20 * microsecond;
/// Of a rank's threads, only so many are searched for one that handed over.
constexpr std::size_t most_partners = 32;

/// The last point of `other` before the point `id` of `thread`, if the two took turns there.
NodeId handed_over(const Dependencies& graph, const Thread& thread, NodeId id, const Thread& other) {
  const auto time = [&](NodeId point) { return graph.nodes[point].end; };
  const auto next = static_cast<NodeId>(
      std::partition_point(graph.nodes.begin() + other.first, graph.nodes.begin() + other.end,
                           [&](const Node& node) { return node.end < time(id); }) -
      graph.nodes.begin());
  if (next == other.first || (id > thread.first && time(next - 1) <= time(id - 1))) return no_node;
  if (next == other.end) return next - 1;
  const bool stays_quiet =
      time(next) - time(next - 1) >= quiet && time(next) > time(std::min(id + 1, thread.end - 1));
  return stays_quiet && graph.nodes[next].kind != NodeKind::wake ? next - 1 : no_node;
}

/// Calls `visit` with each work of `stream` and the last work of `other` that was queued before it, where
/// that is not already implied, until it returns false.
template <class Visit>
bool for_each_crossing(const Draft& draft, int stream, int other, Visit visit) {
  const std::vector<NodeId>& work = draft.graph.streams[stream].work;
  const std::vector<Nanoseconds>& queued = draft.queues[stream].queued;
  const std::vector<Nanoseconds>& others = draft.queues[other].queued;
  for (std::ptrdiff_t index = 0; index < std::ssize(work);) {
    const std::ptrdiff_t before = draft.queued_before(other, queued[index]);
    if (before > 0 && !visit(work[index], draft.graph.last_part(draft.graph.streams[other].work[before - 1])))
      return false;
    if (before == std::ssize(others)) break;
    index = draft.queued_before(stream, others[before] + 1);
  }
  return true;
}

}  // namespace

// PyTorch runs the backward pass on a thread of its own while the main one sleeps. Threads that feed one
// stream, and fall silent for each other, are taken to wait for each other.
void infer_handoffs(Draft& draft) {
  const Dependencies& graph = draft.graph;
  std::map<std::int32_t, std::vector<const Thread*>> feeders_by_rank;
  for (const Thread& thread : graph.threads) {
    if (thread.streams != 0) feeders_by_rank[draft.trace.lane(thread.lane).rank].push_back(&thread);
  }
  for (const Thread& thread : graph.threads) {
    if (thread.streams == 0) continue;
    std::vector<const Thread*> partners;
    for (const Thread* other : feeders_by_rank[draft.trace.lane(thread.lane).rank]) {
      if (partners.size() == most_partners) break;
      if (other != &thread && (other->streams & thread.streams) != 0) partners.push_back(other);
    }
    for (NodeId id = thread.first; id < thread.end; ++id) {
      const Node& node = graph.nodes[id];
      if (node.kind != NodeKind::point || (id > thread.first && node.end - graph.nodes[id - 1].end < quiet))
        continue;
      for (const Thread* other : partners) {
        const NodeId from = handed_over(graph, thread, id, *other);
        if (from != no_node) draft.add_edge(id, {from, EdgeKind::handoff, true});
      }
    }
  }
}

// CUDA's legacy default stream, which has a GPU's lowest number, takes turns with every blocking stream. A
// stream is taken to be blocking if it never broke that order, and once waited with no other cause.
void infer_default_stream_order(Draft& draft) {
  const Dependencies& graph = draft.graph;
  std::vector<int> defaults(draft.recording.devices.size(), -1);
  const auto is_used = [&](const Stream& stream) {
    return stream.device >= 0 && stream.number >= 0 && !stream.work.empty();
  };
  for (int stream = 0; stream < std::ssize(graph.streams); ++stream) {
    if (!is_used(graph.streams[stream])) continue;
    int& lowest = defaults[graph.streams[stream].device];
    if (lowest < 0 || graph.streams[stream].number < graph.streams[lowest].number) lowest = stream;
  }
  for (int stream = 0; stream < std::ssize(graph.streams); ++stream) {
    if (!is_used(graph.streams[stream])) continue;
    const int legacy = defaults[graph.streams[stream].device];
    const auto both_ways = [&](const auto& visit) {
      return for_each_crossing(draft, stream, legacy, visit) &&
             for_each_crossing(draft, legacy, stream, visit);
    };
    bool waited = false;
    const auto keeps_order = [&](NodeId to, NodeId from) {
      const Nanoseconds end = graph.nodes[from].end;
      waited |= end > draft.ready(to) + prompt && graph.nodes[to].start <= end + prompt;
      return end <= graph.nodes[to].start + rounding;
    };
    if (stream == legacy || !both_ways(keeps_order) || !waited) continue;
    both_ways([&](NodeId to, NodeId from) { return draft.add_edge(to, {from, EdgeKind::event, true}); });
  }
}

// Work that started late, just as other work ended, waited for it: through an event, inside a graph, or for
// the copy engine.
void infer_waits_from_times(Draft& draft) {
  const Dependencies& graph = draft.graph;
  for (const Stream& stream : graph.streams) {
    for (const NodeId id : stream.work) {
      const Nanoseconds start = graph.nodes[id].start;
      const Nanoseconds ready = draft.ready(id);
      if (start - ready <= prompt) continue;
      const Nanoseconds earliest =
          std::max(ready + 1, start - std::max(longest_latency, (start - ready) / 10));
      NodeId cause = no_node;
      for (const NodeId from : draft.ended_last(stream.rank, start + microsecond)) {
        if (graph.nodes[from].end < earliest || graph.nodes[from].start >= start) continue;
        const bool same_device = graph.streams[draft.stream_of(from)].device == stream.device;
        if (cause == no_node || same_device) cause = from;
        if (same_device) break;
      }
      if (cause != no_node) draft.add_edge(id, {cause, EdgeKind::event, true});
    }
  }
}

}  // namespace spillcast::replay
