#include "profiler/replay/timing.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "profiler/weighted_median.hpp"

namespace spillcast::replay {
namespace {

struct LinkEvent {
  Nanoseconds time;
  bool starts;
  NodeId id;

  auto operator<=>(const LinkEvent&) const = default;
};

std::vector<std::vector<LinkEvent>> link_events(const Recording& recording, const Dependencies& graph) {
  std::vector<std::vector<LinkEvent>> links(recording.devices.size());
  for (NodeId id = origin; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!crosses_link(node.work) || node.end == node.start || recording.device_of(node.span) < 0) continue;
    links[recording.device_of(node.span)].push_back({node.start, true, id});
    links[recording.device_of(node.span)].push_back({node.end, false, id});
  }
  for (std::vector<LinkEvent>& events : links) std::ranges::sort(events);
  return links;
}

/// The max-min fair share of its direction that each of `own` copies gets, beside `opposite` the other way.
double fair_share(double own, double opposite, double duplex_share) {
  const double both = 2 * duplex_share;
  const double level = both / (own + opposite);
  const bool others_are_capped = opposite > 0 && level > 1 / opposite;
  return std::min(1 / own, others_are_capped ? (both - 1) / own : level);
}

/// Copies that ran together each had part of the link. Their time alone is that part, summed over their run.
void take_out_sharing(const std::vector<std::vector<LinkEvent>>& links, const Dependencies& graph,
                      double duplex_share, std::vector<double>& work) {
  for (const std::vector<LinkEvent>& events : links) {
    std::array<double, 2> running{};
    std::array<double, 2> served{};
    Nanoseconds now = events.empty() ? 0 : events.front().time;
    for (const auto& [time, starts, id] : events) {
      for (const int way : {0, 1}) {
        if (running[way] == 0) served[way] = 0;
        if (running[way] > 0)
          served[way] +=
              static_cast<double>(time - now) * fair_share(running[way], running[1 - way], duplex_share);
      }
      now = time;
      const int way = graph.nodes[id].work == WorkKind::to_host ? 1 : 0;
      running[way] += starts ? 1 : -1;
      work[id] = starts ? served[way] : std::max(0.0, served[way] - work[id]);
    }
  }
}

/// Only a simulated trace shows how much the two directions slowed each other, since only there is a copy's
/// rate alone known. It is the time that copies lost, over the time that they ran against traffic.
double duplex_share_of(const std::vector<std::vector<LinkEvent>>& links, const Recording& recording,
                       const Dependencies& graph, const std::vector<double>& alone) {
  const Trace& trace = recording.trace;
  if (trace.info().origin != TraceOrigin::predicted) return 1;
  std::vector<double> at_half = alone;
  take_out_sharing(links, graph, 0.5, at_half);
  std::vector<Weighted> losses;
  for (NodeId id = origin; id < std::ssize(alone); ++id) {
    const SpanId span = graph.nodes[id].span;
    const double opposed = 2 * (alone[id] - at_half[id]);
    if (opposed <= alone[id] / 4 || !is_simulated(trace, span)) continue;
    const double wire =
        1e9 * static_cast<double>(trace.bytes(span)) / trace.lane(trace.lane_of(span)).peak_bytes_per_second;
    losses.push_back({(alone[id] - wire) / opposed, opposed});
  }
  const double loss = losses.empty() ? 0 : weighted_median(std::move(losses));
  return loss > 0 && loss <= 0.52 ? std::max(0.5, 1 - loss) : 1;
}

}  // namespace

bool is_simulated(const Trace& trace, SpanId span) {
  return trace.info().origin == TraceOrigin::predicted && !trace.label(span).phase.empty() &&
         trace.lane(trace.lane_of(span)).peak_bytes_per_second > 0;
}

Timing recorded_timing(const Recording& recording, const Dependencies& graph) {
  Timing timing{.freed = std::vector<bool>(graph.nodes.size()),
                .copies_apart = std::vector<bool>(graph.streams.size())};
  timing.gap.reserve(graph.nodes.size());
  timing.work.reserve(graph.nodes.size());
  for (NodeId id = origin; id < std::ssize(graph.nodes); ++id) {
    timing.gap.push_back(static_cast<double>(graph.gap(id)));
    timing.work.push_back(static_cast<double>(graph.nodes[id].end - graph.nodes[id].start));
  }
  const std::vector<std::vector<LinkEvent>> links = link_events(recording, graph);
  take_out_sharing(links, graph, 1, timing.work);
  timing.duplex_share = duplex_share_of(links, recording, graph, timing.work);
  if (timing.duplex_share < 1) take_out_sharing(links, graph, timing.duplex_share, timing.work);
  return timing;
}

double work_of(const Timing& timing, const Dependencies& graph, NodeId first) {
  return timing.work[first] + (graph.last_part(first) == first ? 0 : timing.work[first + 1]);
}

void set_work(Timing& timing, const Dependencies& graph, NodeId first, double nanoseconds) {
  const double before = work_of(timing, graph, first);
  if (before <= 0) return;
  for (NodeId id = first; id <= graph.last_part(first); ++id) timing.work[id] *= nanoseconds / before;
}

}  // namespace spillcast::replay
