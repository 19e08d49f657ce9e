#include "gui/layout/shown_trace.hpp"

#include <algorithm>
#include <limits>

namespace spillcast::gui {
namespace {

constexpr int overview_slices = 2048;

std::vector<SpanId> compute_steps(const ShownTrace& shown) {
  const Trace& trace = shown.trace;
  std::vector<SpanId> steps;
  for (LaneId lane = 0; lane < std::ssize(trace.lanes()); ++lane) {
    if (!is_compute(trace.lane(lane).kind)) continue;
    for (const SpanId span : shown.timeline.spans_on(lane)) {
      if (!trace.label(span).phase.empty()) steps.push_back(span);
    }
  }
  const auto earlier = [&](SpanId a, SpanId b) { return trace.start(a) < trace.start(b); };
  if (!std::is_sorted(steps.begin(), steps.end(), earlier))
    std::stable_sort(steps.begin(), steps.end(), earlier);
  return steps;
}

/// Work is compute or, in a trace that has none, the mean of all lanes.
std::vector<OverviewSlice> overview_of(const ShownTrace& shown) {
  const Interval extent = shown.trace.extent();
  const Projection whole({0, std::max<double>(extent.length(), 1), overview_slices}, extent.start);
  std::vector<OverviewSlice> slices;
  for (const float share : shown.exposed.columns(whole)) slices.push_back({.exposed = share});
  const float weight = shown.summary.compute_busy == 0 ? 1.0F / std::max<float>(shown.rows.size(), 1) : 1;
  for (LaneId lane = 0; lane < std::ssize(shown.rows); ++lane) {
    const bool is_work = shown.summary.compute_busy == 0 || is_compute(shown.trace.lane(lane).kind);
    if (!is_work || shown.rows[lane].empty()) continue;
    const RowDrawing drawing =
        shown.rows[lane].front().draw(whole, {}, std::numeric_limits<double>::infinity());
    for (std::size_t x = 0; x < drawing.columns.size(); ++x) {
      slices[x].busy =
          std::min(slices[x].busy + drawing.columns[x].load.busy() * weight, 1 - slices[x].exposed);
    }
  }
  return slices;
}

}  // namespace

ShownTrace::ShownTrace(Trace source)
    : trace(std::move(source)), timeline(trace), summary(timeline.summary()) {
  exposed = Coverage(std::move(summary.exposed));
  // The disks and one GPU's link hide behind the same compute, so `exposed` serves them both.
  if (Exposure exposure = timeline.exposure(); exposure.by_path.size() > 2) {
    for (std::vector<Interval>& times : exposure.by_path) exposed_by_path_.emplace_back(std::move(times));
    path_of_lane_ = std::move(exposure.path_of_lane);
  }
  for (const LaneTotals& totals : timeline.totals(trace.extent())) lane_busy.push_back(totals.busy);
  const std::vector<SpanId> steps = compute_steps(*this);
  passes = find_stages(trace, steps, StageKind::pass);
  layers = find_stages(trace, steps, StageKind::layer);
  rows.resize(trace.lanes().size());
  for (LaneId lane = 0; lane < std::ssize(rows); ++lane) {
    for (std::vector<SpanId>& spans : stack_spans(trace, timeline.spans_on(lane))) {
      rows[lane].emplace_back(trace, std::move(spans), exposed_on(lane));
    }
  }
  for (SpanId span = 0; span < trace.span_count(); ++span) tints.set(static_cast<int>(tint_of(trace, span)));
  for (const Counter& counter : trace.counters()) curves.emplace_back(counter);
  overview = overview_of(*this);
}

int ShownTrace::row_of(SpanId span) const {
  const std::vector<SpanRow>& lane = rows[trace.lane_of(span)];
  const auto holds = [&](const SpanRow& row) { return row.neighbour(span, 0) == span; };
  return static_cast<int>(std::find_if(lane.begin(), lane.end(), holds) - lane.begin());
}

SharedTrace show_trace(Trace trace) {
  return std::make_shared<const ShownTrace>(std::move(trace));
}

}  // namespace spillcast::gui
