#include <fmt/format.h>

#include <algorithm>

#include "profiler/findings/launched.hpp"
#include "profiler/replay/name_tally.hpp"

namespace spillcast::replay {
namespace {

/// A read of at most this much is a number or two, such as a loss.
constexpr Bytes scalar_bytes = 16;
constexpr std::int64_t many_launches = 32;
/// A framework's time to dispatch one operator is below this. A longer pause is other work.
constexpr double longest_dispatch = 500.0 * microsecond;

/// The waits of a thread that bring it no data, or only a number, and after which it queues more work.
void find_needless_waits(const Subject& subject, const Launched& launched, const Thread& thread,
                         std::vector<NodeId>& waits) {
  NodeId last_launch = thread.end - 1;
  while (last_launch > thread.first && launched.kinds[last_launch] == WorkKind::none) --last_launch;
  Bytes unread = 0;
  for (NodeId id = thread.first; id < last_launch; ++id) {
    if (const auto read = launched.read.find(id); read != launched.read.end()) unread += read->second;
    const Node& node = subject.graph.nodes[id];
    if (node.kind != NodeKind::wake) continue;
    const bool reads = launched.kinds[id - 1] == WorkKind::to_host;
    if (!reads && !is_synchronization(subject.recording.call_kind(node.span))) continue;
    if (unread <= scalar_bytes) waits.push_back(id);
    // PyTorch follows a blocking read with a wait, which belongs to it.
    const bool wait_follows =
        id + 1 < thread.end &&
        is_synchronization(subject.recording.call_kind(subject.graph.nodes[id + 1].span));
    if (!reads || !wait_follows) unread = 0;
  }
}

}  // namespace

Fix drop_needless_waits(const Subject& subject, Timing& timing) {
  const Dependencies& graph = subject.graph;
  Fix fix;
  // The host may read managed memory with no copy to show for it.
  const auto migrates = [](const Label& label) { return label.kind == SpanKind::migration; };
  if (std::ranges::any_of(subject.trace.labels(), migrates)) return fix;
  const Launched launched(subject);
  std::vector<NodeId> waits;
  for (const Thread& thread : graph.threads) find_needless_waits(subject, launched, thread, waits);
  if (std::ssize(waits) < habit) return fix;
  NameTally calls(subject.trace);
  double total = 0;
  std::int64_t reads = 0;
  for (const NodeId id : waits) {
    const Nanoseconds waited = graph.nodes[id].end - graph.nodes[id - 1].end;
    timing.freed[id] = true;
    timing.gap[id] = 0;
    fix.add(graph.nodes[id].span, static_cast<double>(waited));
    calls.add(graph.nodes[id].span, waited);
    total += static_cast<double>(waited);
    reads += launched.kinds[id - 1] == WorkKind::to_host ? 1 : 0;
  }
  fix.title = "The host waits for the GPU without need";
  fix.evidence = fmt::format(
      "{}, above all {}, blocked the host for {} and brought it no data{}. The GPU then ran dry until more "
      "work was queued.",
      counted(fix.count, "call", "calls"), calls.top(1).front().name, time_text(total),
      reads > 0 ? fmt::format(", or in {} a single number", counted(reads, "case", "cases")) : "");
  fix.advice =
      "Remove synchronize() from the loop, pass non_blocking=True to .to(), and order streams with events. "
      "Keep a number that is only logged on the GPU, and call .item() every so many steps. "
      "torch.cuda.set_sync_debug_mode(1) names each such line.";
  fix.change = fmt::format("The host no longer waits in {} that bring it no data, or a single number.",
                           counted(fix.count, "call", "calls"));
  return fix;
}

Fix launch_as_graphs(const Subject& subject, Timing& timing) {
  const Dependencies& graph = subject.graph;
  const Launched launched(subject);
  const auto is_dispatch = [&](NodeId point) {
    return graph.nodes[point].kind == NodeKind::point && launched.is_kernel(point) &&
           launched.is_kernel(point - 1) && graph.gate(point).from == point - 1 &&
           static_cast<double>(graph.gap(point)) <= longest_dispatch;
  };
  Fix fix;
  double dispatch = 0;
  double running = 0;
  for (NodeId id = origin + 1; id < std::ssize(graph.nodes); ++id) {
    if (graph.gate(id).kind != EdgeKind::launch || !is_dispatch(graph.gate(id).from)) continue;
    fix.add(graph.nodes[id].span, 0);
    dispatch += static_cast<double>(graph.gap(graph.gate(id).from));
    running += timing.work[id];
  }
  if (fix.count < many_launches) return {};
  for (NodeId id = origin + 1; id < std::ssize(graph.nodes); ++id) {
    if (is_dispatch(id)) timing.gap[id] = 0;
  }
  const auto count = static_cast<double>(fix.count);
  fix.title = "The host launches kernels more slowly than the GPU runs them";
  fix.evidence = fmt::format(
      "{} found their stream empty. On average the host took {} to launch one, and it ran for {}.",
      counted(fix.count, "kernel", "kernels"), time_text(dispatch / count), time_text(running / count));
  fix.advice =
      "Launch them as one CUDA graph (torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph), fuse "
      "small operators (fused=True in optimizers), or use a larger batch. A profiler slows launches too, so "
      "time the job without it first.";
  fix.change = "Kernels that the host launches one after another cost it no time, as in a CUDA graph.";
  return fix;
}

}  // namespace spillcast::replay
