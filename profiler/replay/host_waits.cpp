#include "profiler/replay/host_waits.hpp"

#include <algorithm>
#include <utility>

namespace spillcast::replay {
namespace {

/// Some programs make a stream for each piece of work. In a rank with more streams than this, a wait for the
/// whole GPU looks only at those of so many of the latest launches.
constexpr std::ptrdiff_t most_streams_awaited = 256;

}  // namespace

HostWaits::HostWaits(Draft& draft)
    : draft_(draft), trace_(draft.trace), last_awaited_(draft.graph.streams.size()) {
  for (const Synchronization& wait : trace_.synchronizations()) {
    records_.try_emplace(draft.recording.find_call(wait.rank, wait.call), &wait);
  }
  std::map<std::int32_t, std::ptrdiff_t> counts;
  for (const Stream& stream : draft.graph.streams) ++counts[stream.rank];
  for (int stream = 0; stream < std::ssize(draft.graph.streams); ++stream) {
    const std::int32_t rank = draft.graph.streams[stream].rank;
    std::vector<StreamUse>& uses = uses_by_rank_[rank];
    if (counts[rank] <= most_streams_awaited) {
      uses.emplace_back(-max_trace_time - 1, stream);
    } else {
      for (const Nanoseconds time : draft.queues[stream].queued) uses.emplace_back(time, stream);
    }
  }
  for (auto& [rank, uses] : uses_by_rank_) std::ranges::sort(uses);
}

const Synchronization* HostWaits::record_of(SpanId call) const {
  const auto found = records_.find(call);
  return found == records_.end() ? nullptr : found->second;
}

bool HostWaits::order_streams(SpanId call, NodeId marked) {
  const Synchronization* record = record_of(call);
  if (record == nullptr || record->stream < 0) return false;
  if (marked == no_node || recorded_event(draft_, *record)) return true;
  const int stream = draft_.named_stream(*record, record->stream);
  const std::vector<NodeId>& work = draft_.graph.streams[stream].work;
  const std::ptrdiff_t next = draft_.queued_before(stream, trace_.start(call));
  if (next < std::ssize(work))
    draft_.add_edge(work[next], {draft_.graph.last_part(marked), EdgeKind::event, true});
  return true;
}

void HostWaits::add_stream(std::vector<Edge>& edges, SpanId call, int stream, Edge like) const {
  const Dependencies& graph = draft_.graph;
  for (NodeId from : draft_.frontier(stream, trace_.start(call))) {
    // Work whose call was not recorded can seem to have been queued earlier than it was.
    if (graph.nodes[from].end > trace_.end(call) + clock_skew &&
        draft_.recording.call_of(graph.nodes[from].span) == no_span) {
      const std::ptrdiff_t ended = draft_.ended_by(stream, trace_.end(call));
      if (ended == 0) continue;
      from = graph.last_part(graph.streams[stream].work[ended - 1]);
    }
    edges.push_back({from, like.kind, like.inferred});
  }
}

std::vector<int> HostWaits::streams_before(SpanId call) const {
  const auto found = uses_by_rank_.find(rank_of(call));
  if (found == uses_by_rank_.end()) return {};
  const std::vector<StreamUse>& uses = found->second;
  const auto end = std::ranges::lower_bound(uses, trace_.start(call), {}, &StreamUse::first);
  std::vector<int> streams;
  for (auto use = end - std::min(end - uses.begin(), most_streams_awaited); use != end; ++use)
    streams.push_back(use->second);
  std::ranges::sort(streams);
  streams.erase(std::unique(streams.begin(), streams.end()), streams.end());
  return streams;
}

std::vector<Edge> HostWaits::whole_device(SpanId call, int device, bool inferred) const {
  std::vector<Edge> edges;
  for (const int stream : streams_before(call)) {
    const int own = draft_.graph.streams[stream].device;
    if (device >= 0 && own >= 0 && draft_.recording.devices[own].device != device) continue;
    add_stream(edges, call, stream, {no_node, EdgeKind::device_wait, inferred});
  }
  return edges;
}

/// Where the known work leaves much of a call unexplained, it waited for what ended last in it.
void HostWaits::add_last_to_end(std::vector<Edge>& edges, SpanId call) const {
  const Dependencies& graph = draft_.graph;
  const Nanoseconds returned = trace_.end(call) + rounding;
  Nanoseconds explained = trace_.start(call);
  for (const Edge& edge : edges) {
    if (graph.nodes[edge.from].end <= returned) explained = std::max(explained, graph.nodes[edge.from].end);
  }
  if (trace_.end(call) - explained <= longest_latency / 2) return;
  for (const NodeId from : draft_.ended_last(rank_of(call), returned)) {
    const SpanId launch = draft_.recording.call_of(graph.nodes[from].span);
    if (graph.nodes[from].end <= explained ||
        (launch != no_span && trace_.start(launch) >= trace_.start(call)))
      continue;
    edges.push_back({from, EdgeKind::wait, true});
    break;
  }
}

std::vector<Edge> HostWaits::awaited_by(SpanId call, NodeId launched, NodeId marked) {
  const Dependencies& graph = draft_.graph;
  const CallKind kind = draft_.recording.call_kind(call);
  const Synchronization* record = record_of(call);
  std::vector<Edge> edges;
  if (kind == CallKind::device_wait || kind == CallKind::free) {
    // A thread's current GPU is the one that it last queued work on. A record that says 0 may be wrong.
    const int current =
        launched == no_node ? -1 : trace_.lane(trace_.lane_of(graph.nodes[launched].span)).device;
    edges = whole_device(call, record != nullptr && record->device > 0 ? record->device : current,
                         kind == CallKind::free);
    const auto ended_inside = [&](const Edge& edge) {
      return graph.nodes[edge.from].end > trace_.start(call) &&
             graph.nodes[edge.from].end <= trace_.end(call);
    };
    if (kind == CallKind::free && std::ranges::none_of(edges, ended_inside)) edges.clear();
    // A stream that has been idle since the thread's last such wait needs no edge, however many there are.
    std::erase_if(edges, [&](const Edge& edge) {
      const std::pair awaited(trace_.lane_of(call), edge.from);
      return kind != CallKind::free &&
             std::exchange(last_awaited_[draft_.stream_of(edge.from)], awaited) == awaited;
    });
  } else if (kind == CallKind::stream_wait && record != nullptr && record->stream >= 0) {
    add_stream(edges, call, draft_.named_stream(*record, record->stream), {no_node, EdgeKind::wait});
  } else if (const auto event = record != nullptr ? recorded_event(draft_, *record) : std::nullopt) {
    for (const NodeId from : draft_.frontier(event->first, event->second))
      edges.push_back({from, EdgeKind::wait});
  } else if (launched != no_node) {
    if (kind == CallKind::event_wait) edges.push_back({graph.last_part(marked), EdgeKind::wait, true});
    if (kind == CallKind::stream_wait)
      add_stream(edges, call, draft_.stream_of(launched), {no_node, EdgeKind::wait, true});
  }
  if (kind != CallKind::free) add_last_to_end(edges, call);
  return edges;
}

}  // namespace spillcast::replay
