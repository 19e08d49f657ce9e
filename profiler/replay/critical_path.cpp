#include "profiler/replay/critical_path.hpp"

#include <algorithm>

#include "profiler/replay/name_tally.hpp"

namespace spillcast::replay {
namespace {

PathPart part_of(WorkKind kind) {
  switch (kind) {
    case WorkKind::kernel:
    case WorkKind::graph: return PathPart::kernels;
    case WorkKind::communication:
    case WorkKind::peer: return PathPart::communication;
    case WorkKind::to_device:
    case WorkKind::to_host:
    case WorkKind::migration: return PathPart::copies;
    case WorkKind::device_memory: return PathPart::device_memory;
    case WorkKind::disk: return PathPart::disk;
    case WorkKind::cpu: return PathPart::cpu_compute;
    default: return PathPart::host;
  }
}

PathPart part_of(GapKind kind) {
  return kind == GapKind::host      ? PathPart::host
         : kind == GapKind::latency ? PathPart::latency
                                    : PathPart::unexplained;
}

NodeId last_activity(const Recording& recording, const Dependencies& graph) {
  NodeId last = origin;
  for (const NodeId id : graph.order) {
    const Node& node = graph.nodes[id];
    if (sets_window(recording, node) && node.end >= graph.nodes[last].end) last = id;
  }
  return last;
}

}  // namespace

CriticalPath critical_path_of(const Recording& recording, const Dependencies& graph, int top) {
  const Interval window = recording.window;
  const auto inside = [&](Nanoseconds start, Nanoseconds end) {
    return std::max<Nanoseconds>(0, std::min(end, window.end) - std::max(start, window.start));
  };
  CriticalPath path;
  const auto spend = [&](PathPart part, Nanoseconds time) {
    path.parts[static_cast<std::size_t>(part)] += time;
  };
  NameTally names(recording.trace);
  NodeId id = last_activity(recording, graph);
  spend(recording.devices.empty() ? PathPart::host : PathPart::copies,
        inside(graph.nodes[id].end, window.end));
  Nanoseconds inferred_since = max_trace_time;
  for (; id != origin && graph.nodes[id].end > window.start; id = graph.gate(id).from) {
    const Node& node = graph.nodes[id];
    const Nanoseconds ready = node.start - graph.gap(id);
    spend(part_of(node.work), inside(node.start, node.end));
    spend(part_of(gap_kind(recording, graph, id)), inside(ready, node.start));
    if (node.is_work()) {
      const bool first_seen = node.kind == NodeKind::work || node.work == WorkKind::communication;
      names.add(node.span, inside(node.start, node.end), first_seen && node.end > node.start ? 1 : 0);
    }
    if (!graph.gate(id).inferred) continue;
    // Without the inferred edges, all the time since the last certain one would be a fixed delay.
    Nanoseconds certain = window.start;
    for (const Edge& edge : graph.edges_of(id)) {
      if (!edge.inferred) certain = std::max(certain, graph.nodes[edge.from].end);
    }
    path.inferred += inside(certain, std::min(ready, inferred_since));
    inferred_since = std::min(inferred_since, certain);
  }
  path.top_work = names.top(top);
  return path;
}

}  // namespace spillcast::replay
