#pragma once

#include "profiler/replay/subject.hpp"
#include "traces/trace_profile.hpp"

namespace spillcast::replay {

/// Whether a link that the trace says nothing about may be taken to be a slow one, and said to be so.
enum class Guessing : std::uint8_t { never, declared };

/// What a fix found to change.
struct Fix {
  /// Of copies, calls or kernels. With 0 the timing is as it was, and the texts mean nothing.
  std::int64_t count = 0;
  /// The worst of them, and its time.
  SpanId example = no_span;
  double worst = -1;
  std::string title;
  std::string evidence;
  std::string advice;
  std::string change;
  std::string not_scaled;

  void add(SpanId span, double time) {
    ++count;
    if (time <= worst) return;
    worst = time;
    example = span;
  }
};

/// Edits `timing` as if the user had followed the advice for one kind of finding.
Fix apply_fix(FindingKind kind, const Subject& subject, Timing& timing, Guessing guessing);

/// Those whose fix shortens a replay by a hundredth of `busy`, the GPU's working time. Largest saving first.
std::vector<Finding> find_findings(const Subject& subject, Nanoseconds busy);

// One for each kind of finding.
Fix pin_copies(const Subject& subject, Timing& timing, Guessing guessing);
Fix move_copies_apart(const Subject& subject, Timing& timing);
Fix batch_small_copies(const Subject& subject, Timing& timing, Guessing guessing);
Fix prefetch_pages(const Subject& subject, Timing& timing, Guessing guessing);
Fix restore_link(const Subject& subject, Timing& timing);
Fix drop_needless_waits(const Subject& subject, Timing& timing);
Fix launch_as_graphs(const Subject& subject, Timing& timing);
Fix feed_input(const Subject& subject, Timing& timing);

/// "1 copy", "1,200 copies".
std::string counted(std::int64_t count, std::string_view one, std::string_view several);

std::string size_text(double bytes);

}  // namespace spillcast::replay
