#include <fmt/core.h>

#include <algorithm>

#include "profiler/findings/findings.hpp"
#include "profiler/replay/critical_path.hpp"

namespace spillcast::replay {
namespace {

/// A read of at most this much is a number or two, such as a loss.
constexpr Bytes scalar_bytes = 16;
/// Fewer waits or stalls are start-up or timing, not a habit.
constexpr std::int64_t habit = 3;
constexpr std::int64_t many_launches = 32;
/// A framework's time to dispatch one operator is below this. A longer pause is other work.
constexpr double longest_dispatch = 500.0 * microsecond;
/// An unnamed pause before a copy must be this long to be taken for loading a batch.
constexpr Nanoseconds shortest_unnamed_load = 1000 * microsecond;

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

bool is_synchronization(CallKind kind) {
  return kind >= CallKind::device_wait && kind <= CallKind::free;
}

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

/// Stretches in which a thread waited for input, by the names of its spans. They are disjoint and in order.
std::vector<Interval> named_loads(const Subject& subject, const Thread& thread, Fix& fix) {
  const Trace& trace = subject.trace;
  std::vector<Interval> loads;
  std::map<LabelId, bool> names_load;
  for (const SpanId span : subject.recording.ranges[thread.lane]) {
    const auto [entry, is_new] = names_load.try_emplace(trace.label_id(span));
    if (is_new) entry->second = names_input_wait(trace.label(span).name);
    if (!entry->second || (!loads.empty() && trace.start(span) < loads.back().end)) continue;
    loads.push_back({trace.start(span), trace.end(span)});
    fix.add(span, static_cast<double>(trace.duration(span)));
  }
  return loads;
}

/// Long silences between one step's kernels and the next step's copy to the GPU.
std::vector<Interval> unnamed_loads(const Subject& subject, const Launched& launched, const Thread& thread,
                                    Fix& fix) {
  const Trace& trace = subject.trace;
  std::vector<std::pair<Interval, SpanId>> found;
  Interval silence;
  Nanoseconds busy_until = -max_trace_time;
  bool computed = false;
  for (const SpanId call : subject.recording.calls[thread.lane]) {
    if (computed && trace.start(call) - busy_until > silence.length())
      silence = {busy_until, trace.start(call)};
    busy_until = std::max(busy_until, trace.end(call));
    const NodeId point = subject.graph.node_of[call];
    if (point == no_node) continue;
    const WorkKind kind = launched.kinds[point];
    if (kind == WorkKind::to_device && silence.length() >= shortest_unnamed_load)
      found.emplace_back(silence, call);
    computed =
        kind != WorkKind::to_device && (computed || kind == WorkKind::kernel || kind == WorkKind::graph);
    silence = {};
  }
  std::vector<Interval> loads;
  // The first step has no kernels before it, so two such silences mean three steps.
  if (std::ssize(found) < habit - 1) return loads;
  for (const auto& [load, call] : found) {
    loads.push_back(load);
    fix.add(call, static_cast<double>(load.length()));
  }
  return loads;
}

/// Takes stretches out of a thread's own time, and returns how much that was.
double take_out(const Dependencies& graph, const Thread& thread, const std::vector<Interval>& loads,
                Timing& timing) {
  double total = 0;
  auto first = loads.begin();
  for (NodeId id = thread.first; id < thread.end; ++id) {
    if (graph.nodes[id].kind != NodeKind::point) continue;
    const Interval gap{graph.nodes[id].start - graph.gap(id), graph.nodes[id].start};
    while (first != loads.end() && first->end <= gap.start) ++first;
    for (auto load = first; load != loads.end() && load->start < gap.end; ++load) {
      const auto shared =
          static_cast<double>(std::min(gap.end, load->end) - std::max(gap.start, load->start));
      timing.gap[id] = std::max(0.0, timing.gap[id] - shared);
      total += shared;
    }
  }
  return total;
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
      "Keep a number that "
      "is only logged on the GPU, and call .item() every so many steps. torch.cuda.set_sync_debug_mode(1) "
      "names each such line.";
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
      "small operators "
      "(fused=True in optimizers), or use a larger batch. A profiler slows launches too, so time the job "
      "without it first.";
  fix.change = "Kernels that the host launches one after another cost it no time, as in a CUDA graph.";
  return fix;
}

Fix feed_input(const Subject& subject, Timing& timing) {
  Fix fix;
  double total = 0;
  for (const Thread& thread : subject.graph.threads)
    total += take_out(subject.graph, thread, named_loads(subject, thread, fix), timing);
  const bool named = fix.count > 0;
  if (!named) {
    const Launched launched(subject);
    for (const Thread& thread : subject.graph.threads) {
      total += take_out(subject.graph, thread, unnamed_loads(subject, launched, thread, fix), timing);
    }
  }
  if (fix.count == 0) return fix;
  fix.title = "The GPU waits for its input";
  fix.evidence =
      named ? fmt::format("The thread that feeds the GPU spent {} in {}, such as {}.", time_text(total),
                          counted(fix.count, "wait for a batch", "waits for a batch"),
                          in_quotes(subject.trace.label(fix.example).name))
            : fmt::format(
                  "The thread that feeds the GPU was silent for {} in {}, each just before a step's copy to "
                  "the GPU.",
                  time_text(total), counted(fix.count, "pause", "pauses"));
  fix.advice =
      "Prepare batches ahead, in other processes: DataLoader(num_workers=N, prefetch_factor=4, "
      "persistent_workers=True). If all "
      "workers are busy, decode and augment on the GPU, or store the data ready to use.";
  fix.change = fmt::format("Batches are ready when asked for, which takes {} out of the host's time.",
                           time_text(total));
  return fix;
}

}  // namespace spillcast::replay
