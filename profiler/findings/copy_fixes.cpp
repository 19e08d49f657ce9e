#include <fmt/format.h>

#include <algorithm>

#include "profiler/findings/pinned_rate.hpp"

namespace spillcast::replay {
namespace {

/// The host's time to queue a copy that does not block.
constexpr double queueing = 5.0 * microsecond;

/// An asynchronous copy from pinned memory does not hold its caller up. One to the host still does, since the
/// program may rely on having the data.
void unblock(const Subject& subject, NodeId copy, Timing& timing) {
  const Dependencies& graph = subject.graph;
  const SpanId call = subject.recording.call_of(graph.nodes[copy].span);
  if (call == no_span) return;
  if (graph.gate(copy).kind == EdgeKind::launch &&
      gap_kind(subject.recording, graph, copy) != GapKind::unexplained) {
    timing.gap[copy] = std::min(timing.gap[copy], 2 * queueing);
  }
  if (graph.nodes[copy].work == WorkKind::to_host ||
      subject.recording.call_kind(call) == CallKind::blocking_copy)
    return;
  for (const NodeId id : {graph.node_of[call], graph.node_of[call] + 1}) {
    if (id == std::ssize(graph.nodes) || graph.nodes[id].kind != NodeKind::wake ||
        graph.nodes[id].span != call)
      continue;
    timing.freed[id] = true;
    timing.gap[id] = std::min(queueing, static_cast<double>(subject.trace.duration(call)));
  }
}

}  // namespace

Fix pin_copies(const Subject& subject, Timing& timing, Guessing guessing) {
  Fix fix;
  PinnedRate pinned(subject, guessing);
  double bytes = 0;
  double before = 0;
  double after = 0;
  subject.for_each_copy([&](NodeId id, const Node& node) {
    if (subject.trace.label(node.span).pages != HostPages::pageable) return;
    const double time = work_of(timing, subject.graph, id);
    const auto size = static_cast<double>(subject.trace.bytes(node.span));
    const double faster =
        size <= small_copy ? time : std::min(time, pinned.time(node.span, node.work, size, time));
    set_work(timing, subject.graph, id, faster);
    unblock(subject, id, timing);
    fix.add(node.span, time);
    bytes += size;
    before += time;
    after += faster;
  });
  const std::string copies = counted(fix.count, "copy", "copies");
  fix.title = "Copies use pageable memory";
  fix.evidence = fmt::format("{} of pageable memory took {}", copies, time_text(before));
  if (bytes > 0 && before > 0)
    fix.evidence += fmt::format(" for {} ({})", size_text(bytes), format_rate(1e9 * bytes / before));
  fix.evidence += after < before ? fmt::format("; pinned, that would be {}.", time_text(after)) : ".";
  fix.evidence += " The host thread waits while such a copy is staged.";
  fix.advice =
      "Pin the host buffers once, and copy without blocking. In PyTorch: DataLoader(pin_memory=True) or "
      "tensor.pin_memory(), then .to(device, non_blocking=True). In CUDA: cudaMallocHost or "
      "cudaHostRegister, and cudaMemcpyAsync.";
  fix.change = fmt::format("Pinned memory replaces pageable in {}.", copies);
  pinned.explain(fix);
  return fix;
}

Fix move_copies_apart(const Subject& subject, Timing& timing) {
  const Dependencies& graph = subject.graph;
  Fix fix;
  double total = 0;
  for (std::size_t stream = 0; stream < graph.streams.size(); ++stream) {
    const std::vector<NodeId>& work = graph.streams[stream].work;
    const auto computes = [&](NodeId id) {
      return graph.nodes[id].work == WorkKind::kernel || graph.nodes[id].work == WorkKind::graph;
    };
    if (std::ranges::none_of(work, computes)) continue;
    for (const NodeId id : work) {
      if (!crosses_link(graph.nodes[id].work)) continue;
      timing.copies_apart[stream] = true;
      fix.add(graph.nodes[id].span, work_of(timing, graph, id));
      total += work_of(timing, graph, id);
    }
  }
  if (fix.count == 0) return fix;
  const std::string copies = counted(fix.count, "copy", "copies");
  fix.title = "Copies run on the compute stream";
  fix.evidence = fmt::format(
      "{} ({}) shared a stream with kernels, such as stream {}, which runs nothing else meanwhile.", copies,
      time_text(total), subject.trace.lane(subject.trace.lane_of(fix.example)).stream);
  fix.advice =
      "Copy from pinned memory on a second stream, into a second buffer, while the kernels before it run. In "
      "PyTorch: `with torch.cuda.stream(copy_stream): x = x.to(device, non_blocking=True)`, and "
      "`torch.cuda.current_stream().wait_stream(copy_stream)` before x is used.";
  fix.change = fmt::format(
      "Streams of their own take {}, with two buffers. The kernel after a copy to the GPU still waits for "
      "it.",
      copies);
  return fix;
}

Fix restore_link(const Subject& subject, Timing& timing) {
  Fix fix;
  subject.for_each_copy([&](NodeId id, const Node& node) {
    const Card& card = subject.card_of(node.span);
    const std::size_t way = way_of(node.work);
    if (!card.is_slow(way) || subject.trace.label(node.span).pages != HostPages::pinned ||
        subject.trace.bytes(node.span) < large_copy)
      return;
    const double time = work_of(timing, subject.graph, id);
    fix.add(node.span, time);
    set_work(timing, subject.graph, id, time * card.achieved[way] / card.rated[way]);
  });
  if (fix.count == 0) return fix;
  const Card& card = subject.card_of(fix.example);
  const std::size_t way = way_of(subject.recording.kind(fix.example));
  fix.title = "The link runs below its rated speed";
  fix.evidence = fmt::format(
      "Large pinned copies {} GPU {} ran at {}, which is {:.0f}% of the {} that {} carries.",
      way == 0 ? "to" : "from", subject.recording.devices[subject.recording.device_of(fix.example)].device,
      format_rate(card.achieved[way]), 100 * card.achieved[way] / card.rated[way],
      format_rate(card.rated[way]), card.link.empty() ? "its link" : card.link);
  fix.advice =
      "Check the slot under load: nvidia-smi --query-gpu=pcie.link.gen.current,pcie.link.width.current "
      "--format=csv. If it is right, nvidia-smi topo -m shows GPUs that share a switch, and the NUMA node to "
      "bind the process and its memory to.";
  fix.change = fmt::format("The link runs at its rated speed in {}.",
                           counted(fix.count, "large pinned copy", "large pinned copies"));
  return fix;
}

}  // namespace spillcast::replay
