#include <fmt/format.h>

#include <algorithm>

#include "profiler/findings/launched.hpp"

namespace spillcast::replay {
namespace {

/// An unnamed pause before a copy must be this long to be taken for loading a batch.
constexpr Nanoseconds shortest_unnamed_load = 1000 * microsecond;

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
      named
          ? fmt::format("The thread that feeds the GPU spent {} in {}, such as {}.", time_text(total),
                        counted(fix.count, "wait for a batch", "waits for a batch"),
                        in_quotes(subject.trace.label(fix.example).name))
          : fmt::format(
                "The thread that feeds the GPU was silent for {} in {}, each just before a step's copy to "
                "the GPU. The trace does not show what it did then: an NVTX range around the loading would.",
                time_text(total), counted(fix.count, "pause", "pauses"));
  fix.advice =
      "Prepare batches ahead, in other processes: DataLoader(num_workers=N, prefetch_factor=4, "
      "persistent_workers=True). If all workers are busy, decode and augment on the GPU, or store the data "
      "ready to use.";
  fix.change = fmt::format("Batches are ready when asked for, which takes {} out of the host's time.",
                           time_text(total));
  return fix;
}

}  // namespace spillcast::replay
