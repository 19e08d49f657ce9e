#include "traces/chrome/flows.hpp"

#include <algorithm>
#include <tuple>

#include "traces/lane_order.hpp"

namespace spillcast {

void FlowBinder::add(const ChromeEvent& event, LaneId lane, SpanId span, Trace& trace) {
  const Part part = event.phase == 's' ? Part::start : event.phase == 't' ? Part::step : Part::finish;
  if (held_ && span != no_span && part == Part::finish && event.id == held_id_) {
    trace.add_flow(held_->span, span);
    held_.reset();
    return;
  }
  release_held();
  Point point{*event.time, 0, lane, span, part, part == Part::finish && !event.binds_to_enclosing};
  if (span != no_span && part == Part::start) {
    held_ = point;
    held_category_ = event.category;
    held_id_ = event.id;
  } else {
    point.chain = chains_.number({event.category, event.id, event.local_id ? event.process : ""});
    points_.push_back(point);
  }
}

void FlowBinder::release_held() {
  if (!held_) return;
  held_->chain = chains_.number({held_category_, held_id_, ""});
  points_.push_back(*held_);
  held_.reset();
}

void FlowBinder::add_bound(const ChromeEvent& event, SpanId span) {
  if (!event.flow_in && !event.flow_out) return;
  const Part part = !event.flow_in ? Part::start : event.flow_out ? Part::step : Part::finish;
  points_.push_back({*event.time, chains_.number({event.bind_id}), 0, span, part});
}

/// One sweep along each lane, with a stack of the spans that have begun.
void FlowBinder::bind_points(const Trace& trace) {
  std::stable_sort(points_.begin(), points_.end(), [](const Point& a, const Point& b) {
    return std::tie(a.lane, a.time) < std::tie(b.lane, b.time);
  });
  const std::vector<std::vector<SpanId>> lanes = spans_by_lane(trace);
  std::vector<SpanId> open;
  std::size_t begun = 0;
  LaneId lane = -1;
  for (Point& point : points_) {
    if (point.span != no_span) continue;
    if (point.lane != lane) {
      lane = point.lane;
      open.clear();
      begun = 0;
    }
    const std::vector<SpanId>& spans = lanes[lane];
    if (point.binds_to_next) {
      const auto next = std::partition_point(spans.begin(), spans.end(),
                                             [&](SpanId id) { return trace.start(id) < point.time; });
      if (next != spans.end()) point.span = *next;
      continue;
    }
    while (begun < spans.size() && trace.start(spans[begun]) <= point.time) open.push_back(spans[begun++]);
    while (!open.empty() && trace.end(open.back()) < point.time) open.pop_back();
    if (!open.empty()) point.span = open.back();
  }
}

void FlowBinder::join_chain(std::span<Point> chain, Trace& trace) {
  // Two clocks may put a finish before its start. Only an id that is used again needs the order of time.
  const auto starts = [](const Point& point) { return point.part == Part::start; };
  if (std::count_if(chain.begin(), chain.end(), starts) == 1) {
    const auto start = std::find_if(chain.begin(), chain.end(), starts);
    std::rotate(chain.begin(), start, start + 1);
  }
  SpanId from = no_span;
  for (const Point& point : chain) {
    if (point.part != Part::start) {
      if (from == no_span || point.span == no_span) {
        ++trace.info().repairs["flows with a loose end dropped"];
      } else if (from != point.span) {
        trace.add_flow(from, point.span);
      }
    }
    if (point.part != Part::finish) from = point.span;
  }
  if (chain.back().part == Part::start) ++trace.info().repairs["flows with a loose end dropped"];
}

void FlowBinder::add_flows_to(Trace& trace) {
  release_held();
  if (points_.empty()) return;
  bind_points(trace);
  std::stable_sort(points_.begin(), points_.end(), [](const Point& a, const Point& b) {
    return std::tie(a.chain, a.time, a.part) < std::tie(b.chain, b.time, b.part);
  });
  for (auto first = points_.begin(); first != points_.end();) {
    const auto last =
        std::find_if(first, points_.end(), [&](const Point& point) { return point.chain != first->chain; });
    join_chain({first, last}, trace);
    first = last;
  }
}

}  // namespace spillcast
