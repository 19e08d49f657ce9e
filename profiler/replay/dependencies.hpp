#pragma once

#include <span>
#include <vector>

#include "profiler/replay/recording.hpp"

namespace spillcast::replay {

using NodeId = std::int32_t;
inline constexpr NodeId no_node = -1;
/// The start of the first call or work. It is the gate of whatever depends on nothing else.
inline constexpr NodeId origin = 0;

inline constexpr Nanoseconds microsecond = 1'000;
/// A pause up to this long between work and what follows it is the driver's ordinary latency.
inline constexpr Nanoseconds longest_latency = 50 * microsecond;

enum class NodeKind : std::uint8_t {
  work,
  /// The second part of work that something joins or leaves midway. The first is the node before it.
  rest,
  /// An instant on a host thread: it has queued work, or begins to wait.
  point,
  /// The instant at which a waiting call returns.
  wake,
  /// The origin, or the instant at which all ranks have reached a collective.
  meeting
};

/// Times are as recorded. They give durations and gaps, and a replay sees nothing else of them.
struct Node {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  /// The work, or the call.
  SpanId span = no_span;
  NodeKind kind = NodeKind::meeting;
  WorkKind work = WorkKind::none;

  bool is_work() const { return work != WorkKind::none; }
};

enum class EdgeKind : std::uint8_t {
  /// The order of a host thread, of the parts of one span, or of the ranks in a collective.
  order,
  /// A thread goes on once another has done its part.
  handoff,
  launch,
  stream,
  /// Work waits for work on another stream.
  event,
  /// A call waits for a stream or an event, for the whole GPU, for its own copy, or for room in the queue.
  wait,
  device_wait,
  blocking_copy,
  queue
};

struct Edge {
  NodeId from = no_node;
  EdgeKind kind = EdgeKind::order;
  /// The trace does not record it, and CUDA's rules do not imply it.
  bool inferred = false;
};

struct Stream {
  std::int32_t rank = 0;
  /// An index of `Recording::devices`, or -1.
  int device = -1;
  std::int64_t number = -1;
  /// The first node of each span, in the order run.
  std::vector<NodeId> work;
};

struct Thread {
  LaneId lane = 0;
  /// Its points are the nodes from `first` up to `end`, in order of time.
  NodeId first = 0;
  NodeId end = 0;
  /// A bit for each stream that it queued work on, modulo 64.
  std::uint64_t streams = 0;
};

/// What waited for what, in about 50 bytes a node. Only work, and calls that queue or wait, have nodes.
struct Dependencies {
  std::vector<Node> nodes;
  std::vector<Stream> streams;
  std::vector<Thread> threads;
  std::vector<int> stream_of_lane;
  /// By span: the first node of work, or the point at which a call has queued its work.
  std::vector<NodeId> node_of;
  /// Each node comes after all that it depends on.
  std::vector<NodeId> order;
  std::vector<std::uint32_t> first_edge;
  std::vector<Edge> edges;
  /// The usual pause between two pieces of queued work.
  Nanoseconds usual_gap = 0;
  /// Recorded dependencies that the recorded times contradict, and that were left out.
  std::int64_t contradicted = 0;
  std::int64_t matched_collectives = 0;

  /// Only the origin has none. The first is the gate: the one that ended last in the recording.
  std::span<const Edge> edges_of(NodeId id) const {
    return {edges.data() + first_edge[id], edges.data() + first_edge[id + 1]};
  }
  const Edge& gate(NodeId id) const { return edges[first_edge[id]]; }
  /// From the end of the gate to the node's start.
  Nanoseconds gap(NodeId id) const { return id == origin ? 0 : nodes[id].start - nodes[gate(id).from].end; }
  NodeId last_part(NodeId id) const {
    return id + 1 < std::ssize(nodes) && nodes[id + 1].kind == NodeKind::rest ? id + 1 : id;
  }
  Nanoseconds end_of(NodeId id) const { return nodes[last_part(id)].end; }
};

Dependencies rebuild_dependencies(const Recording& recording);

/// Whether the node is work of the kind that `Recording::window` is measured by.
bool sets_window(const Recording& recording, const Node& node);

enum class GapKind : std::uint8_t { host, latency, unexplained };

/// What the gap before a node was spent on.
GapKind gap_kind(const Recording& recording, const Dependencies& graph, NodeId id);

}  // namespace spillcast::replay
