#include "profiler/timeline/moments.hpp"

#include <algorithm>

#include "profiler/replay/dependencies.hpp"
#include "traces/captions.hpp"

namespace spillcast {
namespace {

using replay::Dependencies;
using replay::NodeId;
using replay::NodeKind;

bool opens_span(const replay::Node& node) {
  return node.kind == NodeKind::work || node.kind == NodeKind::point;
}

/// Whether the next node is this span's again, after a wait for the GPU or for other ranks.
bool waits_after(const Dependencies& graph, NodeId id) {
  if (id + 1 == std::ssize(graph.nodes)) return false;
  const replay::Node& next = graph.nodes[id + 1];
  return next.kind == NodeKind::wake ||
         (next.kind == NodeKind::rest && next.work == replay::WorkKind::communication);
}

/// The last rank to arrive stands for its collective's meeting.
NodeId past_meeting(const Dependencies& graph, NodeId id) {
  return id != replay::origin && graph.nodes[id].kind == NodeKind::meeting ? graph.gate(id).from : id;
}

void add_flows(const Dependencies& graph, std::vector<Flow>& flows) {
  flows.reserve(flows.size() + graph.edges.size());
  for (NodeId id = replay::origin; id < std::ssize(graph.nodes); ++id) {
    for (const replay::Edge& edge : graph.edges_of(id)) {
      const Flow flow{graph.nodes[past_meeting(graph, edge.from)].span, graph.nodes[id].span};
      if (flow.from != no_span && flow.to != no_span && flow.from != flow.to) flows.push_back(flow);
    }
  }
}

}  // namespace

Moments::Moments(const Trace& trace, std::vector<Flow>& flows) {
  if (!has_streams(trace)) return;
  const replay::Recording recording(trace);
  const Dependencies graph = replay::rebuild_dependencies(recording);
  window_ = recording.window;
  add_flows(graph, flows);
  arrivals_.assign(trace.span_count(), no_moment);
  MomentId count = 0;
  for (const replay::Node& node : graph.nodes) {
    if (!opens_span(node)) continue;
    arrivals_[node.span] = count;
    count += 2;
  }
  const auto gate_before = [&](NodeId id) {
    const NodeId gate = past_meeting(graph, graph.gate(id).from);
    if (gate == replay::origin) return no_moment;
    // Work follows its launch's arrival, since in another run the same call may return only after the work.
    const bool launches = graph.nodes[id].is_work() && graph.nodes[gate].kind == NodeKind::point;
    return arrivals_[graph.nodes[gate].span] + (launches || waits_after(graph, gate) ? 0 : 1);
  };
  moments_.reserve(count);
  for (NodeId id = replay::origin; id < std::ssize(graph.nodes); ++id) {
    const replay::Node& node = graph.nodes[id];
    if (!opens_span(node)) continue;
    moments_.push_back({{node.start, node.start}, node.span, gate_before(id)});
    if (waits_after(graph, id)) {
      moments_.push_back(
          {{graph.nodes[id + 1].start, graph.nodes[id + 1].end}, node.span, gate_before(id + 1)});
    } else {
      moments_.push_back({{node.start, graph.end_of(id)}, node.span, size() - 1});
    }
  }
}

SpanId Moments::gate_of(SpanId span) const {
  MomentId id = arrivals_[span] + 1;
  while (id != no_moment && moments_[id].span == span) id = moments_[id].gate;
  return id == no_moment ? no_span : moments_[id].span;
}

MomentId Moments::last_by(const Trace& trace, Nanoseconds time) const {
  MomentId found = no_moment;
  for (MomentId body = 1; body < size(); body += 2) {
    const SpanId span = moments_[body].span;
    if (trace.label(span).kind == SpanKind::driver_call || trace.end(span) > std::min(time, window_.end))
      continue;
    if (found == no_moment || moments_[body].time.end >= moments_[found].time.end) found = body;
  }
  return found;
}

std::vector<PathStep> Moments::path_to(const Trace& trace, SpanId last) const {
  if (last == no_span) return {};
  std::vector<MomentId> chain;
  for (MomentId id = last_by(trace, trace.end(last)); id != no_moment; id = moments_[id].gate)
    chain.push_back(id);
  std::vector<PathStep> path;
  Nanoseconds reached = trace.extent().start;
  const auto follow = [&](SpanId span, Nanoseconds until) {
    const Nanoseconds start = std::max(reached, std::min(trace.start(span), until));
    if (path.empty() || path.back().span != span) path.push_back({span});
    path.back().gap += start - reached;
    reached = std::max(start, until);
    path.back().time += reached - start;
  };
  for (std::size_t left = chain.size(); left > 0; --left) {
    const Moment& moment = moments_[chain[left - 1]];
    const Nanoseconds next = left > 1 ? moments_[chain[left - 2]].time.start : trace.end(last);
    follow(moment.span, std::min({moment.time.end, next, trace.end(last)}));
  }
  if (reached < trace.end(last)) follow(last, trace.end(last));
  return path;
}

}  // namespace spillcast
