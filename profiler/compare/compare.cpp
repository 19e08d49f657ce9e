#include "profiler/compare/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "profiler/compare/attribution.hpp"
#include "profiler/compare/matching.hpp"
#include "profiler/timeline/summary.hpp"
#include "traces/captions.hpp"

namespace spillcast {
namespace {

constexpr Nanoseconds max_build_up_points = 2000;

SpanId last_matched_span(const Trace& trace, const std::vector<SpanId>& twins) {
  SpanId last = no_span;
  for (SpanId span = 0; span < trace.span_count(); ++span) {
    if (twins[span] != no_span && (last == no_span || trace.end(span) >= trace.end(last))) last = span;
  }
  return last;
}

/// Fills in the rest of `compared`, whose twins are known.
MatchedTimeline frame(const TimelineIndex& index, bool matched_part_only, bool by_moments,
                      ComparedTrace& compared) {
  const Trace& trace = index.trace();
  SpanId last = matched_part_only ? last_matched_span(trace, compared.twins) : index.last_span();
  compared.info = trace.info();
  compared.window = {trace.extent().start, last == no_span ? trace.extent().start : trace.end(last)};
  if (by_moments) {
    const Moments& moments = index.moments();
    const Interval active = moments.window();
    compared.window = {active.start, std::clamp(compared.window.end, active.start, active.end)};
    const MomentId moment = moments.last_by(trace, compared.window.end);
    if (moment != no_moment) last = moments[moment].span;
  }
  compared.summary = summarise(index, compared.window);
  return {index, compared.twins, last, compared.window, by_moments};
}

/// The delays of the matched steps on the measured critical path.
std::vector<ErrorPoint> build_up(const Trace& predicted, const MatchedTimeline& measured,
                                 const Comparison& comparison) {
  const Nanoseconds total = comparison.measured.window.length();
  const Nanoseconds lead = measured.window.start - measured.index.trace().extent().start;
  std::vector<ErrorPoint> points{{lead, 0}};
  for (const PathStep& step : measured.index.path_to(measured.last)) {
    const SpanId twin = measured.twins[step.span];
    const Nanoseconds time = measured.index.trace().end(step.span) - comparison.measured.window.start;
    if (twin == no_span || time >= total || lead + time - points.back().time <= total / max_build_up_points)
      continue;
    points.push_back({lead + time, time - (predicted.end(twin) - comparison.predicted.window.start)});
  }
  points.push_back({lead + total, comparison.difference()});
  return points;
}

void note_repairs(std::string_view which, const TraceInfo& info, std::vector<std::string>& notes) {
  std::vector<std::string> repairs;
  repairs.reserve(info.repairs.size());
  for (const auto& [what, count] : info.repairs) repairs.push_back(fmt::format("{}: {}", what, count));
  if (!repairs.empty()) notes.push_back(fmt::format("In the {} trace, {}.", which, join(repairs, "; ")));
}

}  // namespace

Comparison compare_indexed(const TimelineIndex& predicted, const TimelineIndex& measured) {
  Comparison comparison;
  match_steps(predicted.trace(), measured.trace(), comparison);
  const TraceInfo& predicted_info = predicted.trace().info();
  const TraceInfo& measured_info = measured.trace().info();
  const bool matched_part_only =
      (predicted_info.truncated || measured_info.truncated) && comparison.steps_matched > 0;
  const bool by_moments = predicted.moments().size() > 0 && measured.moments().size() > 0;
  const MatchedTimeline predicted_side =
      frame(predicted, matched_part_only, by_moments, comparison.predicted);
  const MatchedTimeline measured_side = frame(measured, matched_part_only, by_moments, comparison.measured);

  if (comparison.difference() != 0) {
    comparison.total_error = std::abs(static_cast<double>(comparison.difference())) /
                             static_cast<double>(comparison.measured.window.length());
  }
  comparison.causes = attribute_difference(predicted_side, measured_side);
  comparison.build_up = build_up(predicted.trace(), measured_side, comparison);

  if (by_moments) comparison.notes.emplace_back("Times run from the first GPU activity to the last.");
  if (matched_part_only) {
    comparison.notes.emplace_back(
        "A trace stops early, so both are compared only up to their last matched step.");
  }
  if (predicted_info.origin == TraceOrigin::measured && measured_info.origin == TraceOrigin::predicted &&
      !is_replay(measured_info)) {
    comparison.notes.emplace_back(
        "The first trace is a measurement and the second a prediction: they may be swapped.");
  }
  const auto names = compared_names(predicted_info, measured_info);
  note_repairs(names[0], predicted_info, comparison.notes);
  note_repairs(names[1], measured_info, comparison.notes);
  return comparison;
}

}  // namespace spillcast
