#include <algorithm>

#include "profiler/replay/draft.hpp"

namespace spillcast::replay {
namespace {

/// The median pause before work that was waiting in its stream. A sampled trace has longer ones, which are
/// really work that it left out.
Nanoseconds usual_gap_of(const Dependencies& graph) {
  constexpr Nanoseconds longest = 3 * microsecond;
  std::vector<std::int32_t> gaps;
  for (NodeId id = origin + 1; id < std::ssize(graph.nodes); ++id) {
    if (graph.gate(id).kind == EdgeKind::stream && graph.gap(id) <= longest) {
      gaps.push_back(static_cast<std::int32_t>(graph.gap(id)));
    }
  }
  if (gaps.empty()) return 0;
  const auto middle = gaps.begin() + (std::ssize(gaps) - 1) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

}  // namespace

Dependencies rebuild_dependencies(const Recording& recording) {
  Draft draft(recording);
  add_streams(draft);
  add_stream_waits(draft);
  add_host_threads(draft);
  infer_handoffs(draft);
  infer_default_stream_order(draft);
  infer_waits_from_times(draft);
  Dependencies graph = std::move(draft).finish();
  graph.usual_gap = usual_gap_of(graph);
  return graph;
}

bool sets_window(const Recording& recording, const Node& node) {
  if (recording.devices.empty()) return node.is_work();
  return is_gpu_activity(node.work) && recording.device_of(node.span) >= 0;
}

GapKind gap_kind(const Recording& recording, const Dependencies& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.kind == NodeKind::point) return GapKind::host;
  if (graph.gap(id) <= longest_latency) return GapKind::latency;
  // Inside its own call, work waits for the driver to stage it or to load it.
  const bool in_call = node.kind == NodeKind::work && graph.gate(id).kind == EdgeKind::launch &&
                       node.start <= recording.trace.end(recording.call_of(node.span)) + longest_latency;
  const bool frees = node.kind == NodeKind::wake && recording.call_kind(node.span) == CallKind::free;
  return in_call || frees ? GapKind::host : GapKind::unexplained;
}

}  // namespace spillcast::replay
