#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "profiler/findings/pinned_rate.hpp"

namespace spillcast::replay {
namespace {

/// Host time up to this between two small copies is the loop that makes them.
constexpr double loop_turn = 100.0 * microsecond;

}  // namespace

Fix batch_small_copies(const Subject& subject, Timing& timing, Guessing guessing) {
  const Dependencies& graph = subject.graph;
  const Trace& trace = subject.trace;
  std::vector<NodeId> copies;
  subject.for_each_copy([&](NodeId id, const Node& node) {
    if (trace.bytes(node.span) > 0 && trace.bytes(node.span) <= small_copy &&
        trace.label(node.span).phase.empty())
      copies.push_back(id);
  });
  Fix fix;
  if (std::ssize(copies) < many) return fix;
  PinnedRate pinned(subject, guessing);
  double bytes = 0;
  double total = 0;
  NodeId previous = no_node;
  for (const NodeId id : copies) {
    const Node& node = graph.nodes[id];
    const double time = work_of(timing, graph, id);
    const auto size = static_cast<double>(trace.bytes(node.span));
    fix.add(node.span, 0);
    bytes += size;
    total += time;
    const NodeId before = std::exchange(previous, id);
    if (before == no_node) continue;
    set_work(timing, graph, id, std::min(time, pinned.time(node.span, node.work, size, time)));
    if (gap_kind(subject.recording, graph, id) == GapKind::latency) timing.gap[id] = 0;
    const SpanId call = subject.recording.call_of(node.span);
    if (call == no_span || subject.recording.call_kind(call) == CallKind::graph_launch) continue;
    // The call goes. In a run of such copies, so do the loop around it and the waits between them.
    const NodeId point = graph.node_of[call];
    timing.gap[point] =
        std::max(0.0, timing.gap[point] - static_cast<double>(graph.nodes[point].end - trace.start(call)));
    const SpanId last_call = subject.recording.call_of(graph.nodes[before].span);
    if (graph.last_part(before) + 1 != id || graph.nodes[before].work != node.work || last_call == no_span ||
        trace.lane_of(last_call) != trace.lane_of(call) || point - graph.node_of[last_call] > 5) {
      continue;
    }
    for (NodeId between = graph.node_of[last_call] + 1; between <= point; ++between) {
      if (timing.gap[between] <= loop_turn) timing.gap[between] = 0;
    }
  }
  const std::string count = counted(fix.count, "copy", "copies");
  fix.title = "Many small copies";
  fix.evidence = fmt::format("{} of {} on average took {} on the GPU ({}), and a call each on the host.",
                             count, size_text(bytes / static_cast<double>(fix.count)), time_text(total),
                             format_rate(1e9 * bytes / std::max(total, 1.0)));
  fix.advice =
      "Pack them into one buffer and copy that once, or keep the data on the GPU. In PyTorch: torch.stack or "
      "torch.cat before .to(device), one .tolist() for many .item(), and device= when making a tensor.";
  fix.change = fmt::format("{} of up to {} cost only their bytes.", count, format_size(small_copy));
  pinned.explain(fix);
  return fix;
}

}  // namespace spillcast::replay
