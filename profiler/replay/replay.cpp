#include "profiler/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/findings/findings.hpp"
#include "profiler/replay/critical_path.hpp"
#include "profiler/replay/hardware.hpp"
#include "profiler/replay/retime.hpp"

namespace spillcast::replay {
namespace {

/// Also tells whether another GPU scaled any kernel.
std::pair<Timing, bool> changed_timing(const Subject& subject, const WhatIf& what_if, Outlook outlook,
                                       Replay& report) {
  Timing timing = subject.timing();
  for (std::size_t index = 0; index < names_of(FindingKind{}).size(); ++index) {
    const auto kind = static_cast<FindingKind>(index);
    if (std::ranges::count(what_if.fixes, kind) == 0) continue;
    const Fix fix = apply_fix(kind, subject, timing, Guessing::never);
    if (fix.count > 0) {
      report.changes.push_back(fix.change);
    } else {
      report.notes.push_back(fmt::format("The trace has nothing for the fix {} to change.", name_of(kind)));
    }
    if (!fix.not_scaled.empty()) report.not_scaled.push_back(fix.not_scaled);
  }
  const bool scaled = !what_if.gpu.empty() &&
                      change_gpu(subject, find_gpu(what_if.gpu, "machine.gpu"), outlook, timing, report);
  change_link(subject, what_if, timing, report);
  change_speeds(subject, what_if.speeds, timing, report);
  return {std::move(timing), scaled};
}

void report_unscaled_work(const Subject& subject, const WhatIf& what_if, Replay& report) {
  std::map<WorkKind, double> times;
  for (const std::vector<SpanId>& lane : subject.recording.work) {
    for (const SpanId span : lane)
      times[subject.recording.kind(span)] += static_cast<double>(subject.trace.duration(span));
  }
  const bool other_link = what_if.speeds.link != 1 || !what_if.pcie.empty() || !what_if.gpu.empty();
  const double exchanges = times[WorkKind::communication] + times[WorkKind::peer];
  if (exchanges > 0 && what_if.speeds.network == 1 && (other_link || what_if.speeds.kernel != 1)) {
    report.not_scaled.push_back(
        fmt::format("Exchanges between GPUs ({}): the trace does not say what they run over. --speed "
                    "network= scales them.",
                    time_text(exchanges)));
  }
  if (times[WorkKind::communication] > 0 && subject.graph.matched_collectives == 0 &&
      !report.changes.empty()) {
    report.not_scaled.emplace_back(
        "The wait for other ranks inside each collective. A folder with the traces of all ranks shows it.");
  }
  if (other_link && times[WorkKind::migration] > 0) {
    report.not_scaled.push_back(
        fmt::format("Migrations of managed memory ({}): their time is inside the kernels that wait for them.",
                    time_text(times[WorkKind::migration])));
  }
  if (other_link && subject.recording.has_calls() &&
      times[WorkKind::to_device] + times[WorkKind::to_host] == 0) {
    report.notes.emplace_back("The trace has no copies between host and GPU, so the link changes nothing.");
  }
  if (other_link && subject.cards.empty() && !subject.recording.has_calls())
    report.notes.emplace_back("With no GPU, the link and the card change nothing.");
  if (what_if.speeds.disk != 1 && times[WorkKind::disk] == 0) {
    report.not_scaled.emplace_back("The disk: the trace does not show its transfers.");
  }
}

/// By more than an older trace's rounding.
std::int64_t count_overlaps(const Subject& subject) {
  const Trace& trace = subject.trace;
  std::vector<Nanoseconds> free_at(subject.graph.streams.size(), -max_trace_time);
  std::int64_t count = 0;
  for (const Node& node : subject.graph.nodes) {
    if (node.kind != NodeKind::work) continue;
    Nanoseconds& time = free_at[subject.graph.stream_of_lane[trace.lane_of(node.span)]];
    if (trace.lane(trace.lane_of(node.span)).stream >= 0 && trace.start(node.span) + 2 * microsecond < time)
      ++count;
    time = std::max(time, trace.end(node.span));
  }
  return count;
}

}  // namespace

std::vector<std::string> notes_on(const Subject& subject) {
  std::vector<std::string> notes;
  if (subject.recording.devices.empty()) {
    notes.emplace_back("The trace has no GPU activity, so times run from its first span to its last.");
  }
  if (subject.trace.info().truncated) notes.emplace_back("The work went on past the end of the trace.");
  if (const std::int64_t overlaps = count_overlaps(subject); overlaps > 0) {
    notes.push_back(
        fmt::format("Spans that began before the one ahead on their stream had ended: {}. "
                    "The time that they share counts once.",
                    overlaps));
  }
  if (subject.graph.contradicted > 0) {
    notes.push_back(
        fmt::format("Dependencies that the recorded times contradict, and that were left out: {}.",
                    subject.graph.contradicted));
  }
  return notes;
}

Replay replay_with(const Subject& subject, const WhatIf& what_if, Trace* replayed) {
  const auto seconds_of = [&](Timing timing) {
    return to_seconds(simulate_replay(subject.recording, subject.graph, std::move(timing)).window.length());
  };
  const Nanoseconds measured = subject.recording.window.length();
  Replay report{.measured_s = to_seconds(measured),
                .notes = notes_on(subject),
                .repairs = subject.trace.info().repairs};
  if (measured > 0) {
    const CriticalPath path = critical_path_of(subject.recording, subject.graph, 0);
    report.inferred_share = static_cast<double>(path.inferred) / static_cast<double>(measured);
    report.fixed_delay_share =
        static_cast<double>(path[PathPart::unexplained]) / static_cast<double>(measured);
  }
  auto [timing, on_other_gpu] = changed_timing(subject, what_if, Outlook::likely, report);
  report_unscaled_work(subject, what_if, report);
  const std::vector<bool> copies_apart = timing.copies_apart;
  const Replayed result =
      simulate_replay(subject.recording, subject.graph, std::move(timing), replayed != nullptr);
  report.replayed_s = to_seconds(result.window.length());
  report.unchanged_s = report.changes.empty() ? report.replayed_s : seconds_of(subject.timing());
  if (on_other_gpu && subject.recording.has_calls()) {
    Replay unused;
    report.range_s = {std::min(report.replayed_s,
                               seconds_of(changed_timing(subject, what_if, Outlook::best, unused).first)),
                      std::max(report.replayed_s,
                               seconds_of(changed_timing(subject, what_if, Outlook::worst, unused).first))};
  }
  if (replayed != nullptr) {
    *replayed = retimed(subject, what_if, result.times, copies_apart);
    std::vector<std::string>& notes = replayed->info().notes;
    notes.insert(notes.end(), report.changes.begin(), report.changes.end());
  }
  return report;
}

}  // namespace spillcast::replay
