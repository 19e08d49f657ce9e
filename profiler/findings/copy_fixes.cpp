#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "profiler/findings/findings.hpp"
#include "sim/machine/link.hpp"

namespace spillcast::replay {
namespace {

/// Below this size a copy costs more to start than to make.
constexpr Bytes small_copy = 64 * kib;
/// Fewer copies or faults are not many.
constexpr std::int64_t many = 32;
/// The host's time to queue a copy that does not block.
constexpr double queueing = 5.0 * microsecond;
/// Host time up to this between two small copies is the loop that makes them.
constexpr double loop_turn = 100.0 * microsecond;

/// The rate of pinned copies, and what to tell the user where it is not known.
class PinnedRate {
 public:
  PinnedRate(const Subject& subject, Guessing guessing) : subject_(subject), guessing_(guessing) {}

  /// The least time for `bytes` on the link of `span`, or `fallback` if that cannot be said.
  double time(SpanId span, WorkKind way, double bytes, double fallback) {
    rate_ = subject_.card_of(span).pinned_rate(way_of(way));
    unknown_ |= rate_ == 0;
    if (rate_ == 0 && guessing_ == Guessing::declared)
      rate_ = make_link({Slot::Kind::pcie, 3, 16}).h2d_bytes_per_s;
    return rate_ > 0 && bytes > 0 ? 1e9 * bytes / rate_ : fallback;
  }

  void explain(Fix& fix) const {
    if (!unknown_) return;
    fix.evidence += " The trace does not show the link's rate, so the saving takes it for PCIe 3.0 x16.";
    fix.not_scaled =
        "The rate of the changed copies: the trace has no large pinned copy, and names no GPU of the "
        "catalogue. Name it with --recorded-on.";
  }

 private:
  const Subject& subject_;
  Guessing guessing_;
  double rate_ = 0;
  bool unknown_ = false;
};

std::string size_text(double bytes) {
  return format_size(static_cast<Bytes>(std::min(bytes, static_cast<double>(max_bytes))));
}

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
      "PyTorch: "
      "`with torch.cuda.stream(copy_stream): x = x.to(device, non_blocking=True)`, and "
      "`torch.cuda.current_stream().wait_stream(copy_stream)` before x is used.";
  fix.change = fmt::format(
      "Streams of their own take {}, with two buffers. The kernel after a copy to the GPU still waits for "
      "it.",
      copies);
  return fix;
}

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
      "torch.cat "
      "before .to(device), one .tolist() for many .item(), and device= when making a tensor.";
  fix.change = fmt::format("{} of up to {} cost only their bytes.", count, format_size(small_copy));
  pinned.explain(fix);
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
      "--format=csv. If it "
      "is right, nvidia-smi topo -m shows GPUs that share a switch, and the NUMA node to bind the process "
      "and its memory to.";
  fix.change = fmt::format("The link runs at its rated speed in {}.",
                           counted(fix.count, "large pinned copy", "large pinned copies"));
  return fix;
}

Fix prefetch_pages(const Subject& subject, Timing& timing, Guessing guessing) {
  const Trace& trace = subject.trace;
  std::vector<std::vector<SpanId>> faults(subject.cards.size());
  for (const std::vector<SpanId>& lane : subject.recording.work) {
    for (const SpanId span : lane) {
      const bool unqueued = subject.graph.node_of[span] == no_node && subject.recording.device_of(span) >= 0;
      if (unqueued) faults[subject.recording.device_of(span)].push_back(span);
    }
  }
  // By GPU and migration: the time stalled and the bytes moved up to its end. A short pause is the next
  // fault.
  std::vector<std::vector<std::array<double, 2>>> sums(faults.size());
  for (std::size_t device = 0; device < faults.size(); ++device) {
    if (std::ssize(faults[device]) < many) faults[device].clear();
    sort_by_start(faults[device], trace);
    sums[device].emplace_back();
    Nanoseconds until = -max_trace_time;
    for (const SpanId span : faults[device]) {
      const Nanoseconds from = trace.start(span) <= until + longest_latency ? until : trace.start(span);
      until = std::max(until, trace.end(span));
      const auto [stalled, bytes] = sums[device].back();
      sums[device].push_back(
          {stalled + static_cast<double>(until - from), bytes + static_cast<double>(trace.bytes(span))});
    }
  }
  Fix fix;
  PinnedRate pinned(subject, guessing);
  std::int64_t count = 0;
  std::array<double, 2> total{};
  for (NodeId id = origin; id < std::ssize(timing.work); ++id) {
    const Node& node = subject.graph.nodes[id];
    const int device = node.work == WorkKind::kernel ? subject.recording.device_of(node.span) : -1;
    if (device < 0 || faults[device].empty()) continue;
    const auto place = [&](Nanoseconds time) {
      return std::ranges::partition_point(faults[device],
                                          [&](SpanId span) { return trace.start(span) < time; }) -
             faults[device].begin();
    };
    const std::ptrdiff_t first = place(node.start);
    const std::ptrdiff_t last = place(node.end);
    if (first == last) continue;
    const double stalled = std::min(timing.work[id], sums[device][last][0] - sums[device][first][0]);
    const double bytes = sums[device][last][1] - sums[device][first][1];
    timing.work[id] -=
        std::max(0.0, stalled - pinned.time(node.span, WorkKind::to_device, bytes, bytes > 0 ? stalled : 0));
    fix.add(node.span, stalled);
    count += last - first;
    total = {total[0] + stalled, total[1] + bytes};
  }
  fix.title = "Kernels stall on page faults";
  fix.evidence =
      fmt::format("{} of managed memory ({}) held up {} for {}.",
                  counted(count, "fault or migration", "faults and migrations"), size_text(total[1]),
                  counted(fix.count, "kernel", "kernels"), time_text(total[0]));
  fix.advice =
      "Call cudaMemPrefetchAsync on the data before the kernel that needs it, and mark what is only read "
      "with "
      "cudaMemAdviseSetReadMostly. If the data outgrows the GPU, copy it in parts from pinned memory.";
  fix.change =
      fmt::format("Managed pages reach {} at the link's full rate.", counted(fix.count, "kernel", "kernels"));
  pinned.explain(fix);
  return fix;
}

}  // namespace spillcast::replay
