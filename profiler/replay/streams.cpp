#include <algorithm>
#include <unordered_map>
#include <utility>

#include "profiler/replay/draft.hpp"
#include "traces/lane_order.hpp"

namespace spillcast::replay {
namespace {

/// The driver takes a pageable copy up to this size into its command buffer, and returns at once.
constexpr Bytes largest_inline_copy = 64 * kib;

/// By span of a collective: the instant at which the last rank joined it.
using Meetings = std::unordered_map<SpanId, NodeId>;

/// One collective is a kernel of the same name on each of several GPUs, which all run at some one instant and
/// end at about the same time.
Meetings match_collectives(Draft& draft) {
  const Recording& recording = draft.recording;
  const Trace& trace = draft.trace;
  std::vector<SpanId> spans;
  for (const std::vector<SpanId>& lane : recording.work) {
    std::ranges::copy_if(lane, std::back_inserter(spans),
                         [&](SpanId span) { return recording.kind(span) == WorkKind::communication; });
  }
  std::ranges::sort(spans, {},
                    [&](SpanId span) { return std::tuple(trace.label_id(span), trace.end(span), span); });
  Meetings meetings;
  // By GPU: the first span of the last collective that it joined.
  std::vector<SpanId> joined(recording.devices.size() + 1, no_span);
  for (auto first = spans.begin(), next = first; first != spans.end(); first = next) {
    Nanoseconds all_in = trace.start(*first);
    joined[recording.device_of(*first) + 1] = *first;
    const auto joins = [&](SpanId span) {
      return trace.label_id(span) == trace.label_id(*first) && trace.start(span) < trace.end(*first) &&
             std::exchange(joined[recording.device_of(span) + 1], *first) != *first;
    };
    for (++next; next != spans.end() && joins(*next); ++next) all_in = std::max(all_in, trace.start(*next));
    if (next - first < 2) continue;
    const NodeId meeting = draft.add_node({all_in, all_in});
    for (auto member = first; member != next; ++member) meetings[*member] = meeting;
    ++draft.graph.matched_collectives;
  }
  return meetings;
}

/// Adds a span as one node, or as two where it meets other ranks or its caller returns midway.
NodeId add_work(Draft& draft, SpanId span, Nanoseconds start, const Meetings& meetings) {
  const Recording& recording = draft.recording;
  const WorkKind kind = recording.kind(span);
  const Nanoseconds end = draft.trace.end(span);
  const auto meeting = kind == WorkKind::communication ? meetings.find(span) : meetings.end();
  const NodeId id = draft.graph.node_of[span] = draft.add_node({start, end, span, NodeKind::work, kind});
  if (meeting != meetings.end() && start <= draft.graph.nodes[meeting->second].start) {
    draft.graph.nodes[id].end = start;
    draft.add_node({draft.graph.nodes[meeting->second].start, end, span, NodeKind::rest, kind});
    draft.add_edge(meeting->second, {id});
    draft.add_edge(id + 1, {meeting->second});
  } else if (blocks_caller(recording, span) && draft.trace.end(recording.call_of(span)) < end) {
    const Nanoseconds returned = std::max(start, draft.trace.end(recording.call_of(span)));
    draft.graph.nodes[id].end = returned;
    draft.add_node({returned, end, span, NodeKind::rest, kind});
    draft.add_edge(id + 1, {id});
  }
  return id;
}

/// Work with no call was queued before the trace began, or else no later than the work after it.
void find_queue_times(Draft& draft, int stream) {
  const std::vector<NodeId>& work = draft.graph.streams[stream].work;
  std::vector<Nanoseconds>& queued = draft.queues[stream].queued;
  const auto call_of = [&](NodeId id) { return draft.recording.call_of(draft.graph.nodes[id].span); };
  const auto early =
      std::ranges::find_if(work, [&](NodeId id) { return call_of(id) != no_span; }) - work.begin();
  queued.assign(work.size(), -max_trace_time);
  Nanoseconds time = max_trace_time;
  for (auto index = std::ssize(work); index-- > early;) {
    const SpanId call = call_of(work[index]);
    time = std::min(time, call == no_span ? draft.graph.nodes[work[index]].start : draft.trace.start(call));
    queued[index] = time;
  }
}

// A kernel may start before the one ahead of it has ended, and then waits for it: only the time after that
// end is its own. One that lies wholly inside another runs beside it, and nothing queues behind it.
void add_stream_order(Draft& draft, int stream, const std::vector<SpanId>& spans, const Meetings& meetings) {
  Dependencies& graph = draft.graph;
  std::vector<NodeId>& work = graph.streams[stream].work;
  work.reserve(spans.size());
  for (const SpanId span : spans) {
    const Nanoseconds free_at = work.empty() ? -max_trace_time : graph.end_of(work.back());
    const Nanoseconds start = draft.trace.start(span);
    const bool beside = draft.trace.end(span) < free_at;
    const NodeId id = add_work(draft, span, beside ? start : std::max(start, free_at), meetings);
    const auto ahead = std::ssize(work) - (beside ? 2 : 1);
    if (ahead >= 0 && graph.end_of(work[ahead]) <= graph.nodes[id].start) {
      draft.add_edge(id, {graph.last_part(work[ahead]), EdgeKind::stream});
    }
    if (!beside) work.push_back(id);
  }
  find_queue_times(draft, stream);
}

void add_flows(Draft& draft) {
  const Dependencies& graph = draft.graph;
  for (const Flow& flow : draft.trace.flows()) {
    const NodeId from = graph.node_of[flow.from];
    const NodeId to = graph.node_of[flow.to];
    if (from != no_node && to != no_node) draft.add_edge(to, {graph.last_part(from), EdgeKind::event});
  }
}

}  // namespace

bool blocks_caller(const Recording& recording, SpanId copy) {
  const Trace& trace = recording.trace;
  const SpanId call = recording.call_of(copy);
  if (call == no_span || !crosses_link(recording.kind(copy)) || trace.start(copy) >= trace.end(call))
    return false;
  if (recording.call_kind(call) == CallKind::graph_launch) return false;
  if (recording.call_kind(call) == CallKind::blocking_copy) return true;
  const Bytes bytes = trace.bytes(copy);
  if (recording.kind(copy) == WorkKind::to_device && bytes > 0 && bytes <= largest_inline_copy) return false;
  const HostPages pages = trace.label(copy).pages;
  if (pages == HostPages::pinned) return false;
  // A short call that only overlaps the start of its copy has merely queued it.
  const bool covers_most = trace.end(call) - trace.start(copy) >= trace.duration(copy) / 2;
  return (covers_most && pages == HostPages::pageable) ||
         (trace.duration(call) > longest_latency && (covers_most || pages == HostPages::pageable));
}

void add_streams(Draft& draft) {
  const Recording& recording = draft.recording;
  std::vector<std::vector<SpanId>> spans;
  for (LaneId id = 0; id < std::ssize(recording.work); ++id) {
    const Lane& lane = draft.trace.lane(id);
    // Pages that move on a fault are in no queue: their time is inside the kernel that waits for them.
    const auto is_queued = [&](SpanId span) {
      return lane.stream >= 0 || recording.kind(span) != WorkKind::migration;
    };
    if (std::ranges::none_of(recording.work[id], is_queued)) continue;
    const int stream = lane.stream >= 0 ? draft.stream_index(lane.rank, lane.device, lane.stream)
                                        : draft.add_stream(lane.rank, -1, -1);
    draft.graph.streams[stream].device = recording.device_of_lane[id];
    draft.graph.stream_of_lane[id] = stream;
    spans.resize(draft.queues.size());
    std::ranges::copy_if(recording.work[id], std::back_inserter(spans[stream]), is_queued);
  }
  const Meetings meetings = match_collectives(draft);
  for (int stream = 0; stream < std::ssize(spans); ++stream) {
    sort_by_start(spans[stream], draft.trace);
    add_stream_order(draft, stream, spans[stream], meetings);
  }
  if (!recording.has_calls()) add_flows(draft);
  draft.index_ends();
}

std::optional<std::pair<int, Nanoseconds>> recorded_event(Draft& draft, const Synchronization& wait) {
  const SpanId record = draft.recording.find_call(wait.rank, wait.event_record);
  if (record == no_span || wait.event_stream < 0) return std::nullopt;
  return std::pair(draft.named_stream(wait, wait.event_stream), draft.trace.start(record));
}

void add_stream_waits(Draft& draft) {
  std::vector<std::pair<Nanoseconds, const Synchronization*>> waits;
  for (const Synchronization& wait : draft.trace.synchronizations()) {
    if (wait.kind != Synchronization::Kind::stream_on_event) continue;
    const SpanId call = draft.recording.find_call(wait.rank, wait.call);
    if (call != no_span) waits.emplace_back(draft.trace.start(call), &wait);
  }
  std::ranges::sort(waits, {}, [](const auto& entry) { return std::pair(entry.first, entry.second->call); });
  for (const auto& [time, wait] : waits) {
    const auto event = recorded_event(draft, *wait);
    if (!event) continue;
    const int stream = draft.named_stream(*wait, wait->stream);
    const std::vector<NodeId>& work = draft.graph.streams[stream].work;
    const std::ptrdiff_t next = draft.queued_before(stream, time);
    for (const NodeId from : draft.frontier(event->first, event->second)) {
      draft.queues[stream].awaited.emplace_back(time, from);
      if (next < std::ssize(work)) draft.add_edge(work[next], {from, EdgeKind::event});
    }
  }
}

}  // namespace spillcast::replay
