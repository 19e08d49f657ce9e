#include "profiler/findings/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spillcast::replay {
namespace {

constexpr double least_saving_share = 0.01;
/// A smaller saving is within the error of the latencies.
constexpr Nanoseconds least_saving = 20 * microsecond;

}  // namespace

std::string counted(std::int64_t count, std::string_view one, std::string_view several) {
  return fmt::format("{} {}",
                     count < 1000 ? std::to_string(count) : format_number(static_cast<double>(count)),
                     count == 1 ? one : several);
}

std::string size_text(double bytes) {
  return format_size(static_cast<Bytes>(std::min(bytes, static_cast<double>(max_bytes))));
}

Fix apply_fix(FindingKind kind, const Subject& subject, Timing& timing, Guessing guessing) {
  switch (kind) {
    case FindingKind::pageable_copies: return pin_copies(subject, timing, guessing);
    case FindingKind::copies_on_compute_stream: return move_copies_apart(subject, timing);
    case FindingKind::small_copies: return batch_small_copies(subject, timing, guessing);
    case FindingKind::needless_synchronization: return drop_needless_waits(subject, timing);
    case FindingKind::launch_bound: return launch_as_graphs(subject, timing);
    case FindingKind::starved_input: return feed_input(subject, timing);
    case FindingKind::page_fault_storm: return prefetch_pages(subject, timing, guessing);
    case FindingKind::slow_link: return restore_link(subject, timing);
  }
  return {};
}

std::vector<Finding> find_findings(const Subject& subject, Nanoseconds busy) {
  std::vector<Finding> findings;
  if (subject.cards.empty()) return findings;
  const auto enough =
      std::max(least_saving, static_cast<Nanoseconds>(least_saving_share * static_cast<double>(busy)));
  std::optional<Timing> timing;
  for (std::size_t index = 0; index < names_of(FindingKind{}).size(); ++index) {
    const auto kind = static_cast<FindingKind>(index);
    if (!timing) timing = subject.timing();
    Fix fix = apply_fix(kind, subject, *timing, Guessing::declared);
    if (fix.count == 0) continue;
    const Interval fixed = simulate_replay(subject.recording, subject.graph, std::move(*timing)).window;
    timing.reset();
    const Nanoseconds saving = subject.recording.window.length() - fixed.length();
    if (saving < enough) continue;
    findings.push_back({kind, std::move(fix.title), std::move(fix.evidence), std::move(fix.advice),
                        to_seconds(saving), fix.example,
                        to_seconds(subject.trace.start(fix.example) - subject.trace.extent().start)});
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::saving_s);
  return findings;
}

}  // namespace spillcast::replay
