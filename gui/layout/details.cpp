#include "gui/layout/details.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/span_rates.hpp"
#include "gui/layout/frame.hpp"
#include "gui/layout/wording.hpp"
#include "traces/captions.hpp"

namespace spillcast::gui {
namespace {

using Section = Details::Section;

constexpr std::size_t most_listed = 40;

std::string lane_name(const Trace& trace, LaneId id) {
  const Lane& lane = trace.lane(id);
  const bool needs_group =
      (trace.info().origin == TraceOrigin::foreign || has_streams(trace)) && !lane.group.empty();
  return needs_group ? lane.group + ": " + lane.name : lane.name;
}

std::string with_share(const std::string& rate, double share_of_peak) {
  return share_of_peak > 0 ? fmt::format("{}, {} of peak", rate, format_share(share_of_peak)) : rate;
}

Section facts_of(const Scene& scene, SpanRef ref) {
  const ShownTrace& shown = scene.shown(ref.side);
  const Span span = shown.trace.span(ref.span);
  const SpanRates rates = rates_of(shown.trace, ref.span);
  Section facts;
  const auto add = [&](const char* label, std::string value) {
    facts.lines.push_back({label, std::move(value)});
  };
  add("Duration", format_time(span.duration));
  add("Start", format_instant(static_cast<double>(scene.start_of(ref)), span.duration / 10.0));
  if (span.bytes > 0) add("Bytes", format_size(span.bytes));
  if (rates.bytes_per_s > 0)
    add("Rate", with_share(format_rate(rates.bytes_per_s), rates.share_of_peak_bytes));
  if (span.flops > 0) add("Work", format_flops(span.flops));
  if (rates.flops_per_s > 0)
    add("Speed", with_share(format_flops(rates.flops_per_s) + "/s", rates.share_of_peak_flops));
  if (is_copy(shown.trace.kind_of(ref.span))) {
    const Nanoseconds exposed = shown.exposed_on(span.lane).within({span.start, span.start + span.duration});
    add("Exposed", fmt::format("{}, {} of it", format_time(exposed), format_share(exposed, span.duration)));
  }
  std::vector<std::string> kind;
  if (!span.category.empty()) kind.emplace_back(span.category);
  if (span.role != Role::other) kind.emplace_back(name_of(span.role));
  if (!kind.empty()) add("Kind", join(kind, ", "));
  return facts;
}

Section twin_of(const Scene& scene, SpanRef span) {
  const SpanRef twin = scene.twin_of(span);
  Section section{"Twin"};
  if (!twin) return {"Twin", {{"Nothing in the other trace matches it."}}};
  const SpanRef upper = span.side == 0 ? span : twin;
  const SpanRef lower = span.side == 0 ? twin : span;
  const Nanoseconds before = scene.trace(0).duration(upper.span);
  const Nanoseconds change = scene.trace(1).duration(lower.span) - before;
  for (const SpanRef each : {upper, lower}) {
    section.lines.push_back({scene.sides[each.side].caption,
                             format_time(scene.trace(each.side).duration(each.span)),
                             each == twin ? twin : SpanRef{}});
  }
  section.lines.push_back(
      {"Difference", format_time_change(change) + ", " + format_share_change(change, before)});
  section.lines.push_back({"Start moved", format_time_change(scene.start_of(lower) - scene.start_of(upper))});
  return section;
}

/// How the end of `source` lies to the span that waited for it.
std::string timing_of(const Trace& trace, SpanId source, SpanId waiter) {
  const Nanoseconds slack = trace.start(waiter) - trace.end(source);
  if (slack >= 0) return slack == 0 ? "ended just then" : "ended " + format_time(slack) + " before";
  const Nanoseconds wake = trace.end(waiter) - trace.end(source);
  const bool held_call = trace.label(waiter).kind == SpanKind::driver_call && wake >= 0;
  return held_call ? "ended " + format_time(wake) + " before it returned" : "still running";
}

Section waits_of(const Scene& scene, SpanRef span) {
  const Trace& trace = scene.trace(span.side);
  Waits waits = scene.shown(span.side).timeline.waits_of(span.span);
  Section section{"Waited for"};
  if (waits.spans.empty()) section.lines.push_back({"Nothing that the trace records."});
  std::stable_partition(waits.spans.begin(), waits.spans.end(), [&](SpanId id) { return id == waits.gate; });
  for (std::size_t index = 0; index < std::min(waits.spans.size(), most_listed); ++index) {
    const SpanId id = waits.spans[index];
    section.lines.push_back({std::string(trace.label(id).name), "", {span.side, id}});
    section.lines.push_back({trace.lane(trace.lane_of(id)).name, timing_of(trace, id, span.span)});
  }
  if (waits.spans.size() > most_listed) {
    section.lines.push_back({fmt::format("And {} more.", waits.spans.size() - most_listed)});
  }
  return section;
}

Section summary_section(const std::string& heading, const TraceSummary& summary, Nanoseconds exposed,
                        Nanoseconds length) {
  const auto time_and_share = [&](Nanoseconds time) {
    return format_time(time) + ", " + format_share(time, length);
  };
  Section section{heading};
  if (summary.compute_busy > 0) section.lines.push_back({"Compute", time_and_share(summary.compute_busy)});
  if (summary.copy_busy > 0) {
    section.lines.push_back({"Copies hidden", time_and_share(summary.copy_busy - exposed)});
    section.lines.push_back({"Copies exposed", time_and_share(exposed)});
  }
  return section;
}

void add_lane_totals(Section& section, const ShownTrace& shown, Interval range) {
  const std::vector<LaneTotals> totals = shown.timeline.totals(range);
  std::size_t busy_lanes = 0;
  for (LaneId lane = 0; lane < std::ssize(totals); ++lane) {
    const Totals& all = totals[lane].all;
    if (all.spans == 0 || ++busy_lanes > most_listed) continue;
    std::string text = fmt::format("{} in {} {}", format_time(totals[lane].busy), format_count(all.spans),
                                   all.spans == 1 ? "span" : "spans");
    if (is_copy(shown.trace.lane(lane).kind) && all.bytes > 0 && all.seconds > 0) {
      text += fmt::format("\n{} at {}", format_size(std::llround(std::min<double>(all.bytes, max_bytes))),
                          format_rate(all.bytes / all.seconds));
    }
    if (all.flops > 0) text += "\n" + format_flops(all.flops);
    section.lines.push_back({shown.trace.lane(lane).name, text});
  }
  if (busy_lanes > most_listed)
    section.lines.push_back({fmt::format("And {} more lanes.", busy_lanes - most_listed)});
}

Details name_span(const Scene& scene, SpanRef ref) {
  const Trace& trace = scene.trace(ref.side);
  const std::string_view name = trace.label(ref.span).name;
  Details details{name.empty() ? "(no name)" : std::string(name), lane_name(trace, trace.lane_of(ref.span))};
  if (scene.comparison) details.subtitle = scene.sides[ref.side].caption + " · " + details.subtitle;
  if (const std::optional<TraceStep> step = trace.step(ref.span))
    details.subtitle += " · " + describe_step(*step);
  details.sections.push_back(facts_of(scene, ref));
  return details;
}

Details describe_reading(const ViewState& view, const Track& track, double x) {
  const ShownTrace& shown = view.scene().shown(track.side);
  const Counter& counter = shown.curves[track.index].counter();
  const std::optional<double> value =
      shown.curves[track.index].value_at(view.projection(track.side).time_at(x));
  if (!value) return {};
  std::string text = format_reading(shown.trace, counter, *value);
  if (counter.capacity > 0) {
    text += fmt::format(", {} of {}", format_share(*value, counter.capacity),
                        format_reading(shown.trace, counter, counter.capacity));
  }
  return {counter.name, text};
}

}  // namespace

Details describe_span(const Scene& scene, SpanRef span) {
  Details details = name_span(scene, span);
  if (scene.comparison) details.sections.push_back(twin_of(scene, span));
  details.sections.push_back(waits_of(scene, span));
  if (const std::optional<TraceStep> step = scene.trace(span.side).step(span.span)) {
    details.sections.push_back({"Step id", {{format_step(*step)}}});
  }
  return details;
}

Details describe_range(const ViewState& view, TimeRange range) {
  const double length = range.end - range.start;
  Details details{
      "Range of " + format_time(std::llround(length)),
      format_instant(range.start, length / 100) + " to " + format_instant(range.end, length / 100)};
  for (int side = 0; side < std::ssize(view.scene().sides); ++side) {
    const ShownTrace& shown = view.scene().shown(side);
    const Interval own{view.origin(side) + std::llround(range.start),
                       view.origin(side) + std::llround(range.end)};
    details.sections.push_back(summary_section(view.scene().sides[side].caption, shown.timeline.summary(own),
                                               shown.exposed.within(own), own.length()));
    add_lane_totals(details.sections.back(), shown, own);
  }
  return details;
}

Details describe_scene(const Scene& scene) {
  Details details{"Overview", "Click a span, or drag along the ruler to total a range."};
  Section notes{"Notes"};
  for (const Side& side : scene.sides) {
    const Trace& trace = side.shown->trace;
    Section section = summary_section(side.caption, side.shown->summary,
                                      side.shown->exposed.within(trace.extent()), trace.extent().length());
    const std::string whose = scene.comparison ? side.caption + ": " : "";
    section.lines.push_back({"Spans", format_count(trace.span_count())});
    // A comparison's own notes list the repairs.
    for (const auto& [what, count] : trace.info().repairs) {
      if (!scene.comparison) notes.lines.push_back({fmt::format("{} {}.", format_count(count), what)});
    }
    details.sections.push_back(std::move(section));
    for (const std::string& note : trace.info().notes) notes.lines.push_back({whose + note});
  }
  if (scene.comparison) {
    for (const std::string& note : scene.comparison->notes) notes.lines.push_back({note});
  }
  if (!notes.lines.empty()) details.sections.push_back(std::move(notes));
  return details;
}

Details describe_point(const ViewState& view, double x, double y) {
  const Hit hit = view.hit(x, y);
  if (hit.span) return name_span(view.scene(), hit.span);
  if (hit.track == nullptr) return {};
  x -= view.regions().gutter;
  if (x < 0) return {hit.track->name, hit.track->note};
  if (hit.track->kind == TrackKind::curve) return describe_reading(view, *hit.track, x);
  if (hit.track->kind != TrackKind::error) return {};
  const std::optional<double> error = error_at(*view.scene().comparison, view.viewport().time_at(x));
  if (!error) return {};
  return {hit.track->name,
          fmt::format("{} is {} {}", view.scene().sides[1].caption,
                      format_time(std::llround(std::abs(*error))), *error < 0 ? "ahead" : "behind")};
}

}  // namespace spillcast::gui
