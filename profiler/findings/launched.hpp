#pragma once

#include <algorithm>
#include <map>

#include "profiler/findings/findings.hpp"

namespace spillcast::replay {

/// Fewer waits or stalls are start-up or timing, not a habit.
inline constexpr std::int64_t habit = 3;

/// By node: the kind of work that a point's call queued, and the bytes if that is a copy to the host.
struct Launched {
  explicit Launched(const Subject& subject) : kinds(subject.graph.nodes.size()) {
    for (const Node& node : subject.graph.nodes) {
      const SpanId call = node.kind == NodeKind::work ? subject.recording.call_of(node.span) : no_span;
      if (call == no_span) continue;
      const NodeId point = subject.graph.node_of[call];
      kinds[point] =
          subject.recording.call_kind(call) == CallKind::graph_launch ? WorkKind::graph : node.work;
      const Bytes bytes = subject.trace.bytes(node.span);
      if (node.work == WorkKind::to_host) read[point] += bytes > 0 ? std::min(bytes, mib) : mib;
    }
  }

  bool is_kernel(NodeId point) const {
    return kinds[point] == WorkKind::kernel || kinds[point] == WorkKind::device_memory;
  }

  std::vector<WorkKind> kinds;
  std::map<NodeId, Bytes> read;
};

}  // namespace spillcast::replay
