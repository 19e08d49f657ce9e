#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "profiler/breakdown/breakdown.hpp"

namespace spillcast::replay {
namespace {

/// The work that some threads had launched up to and including the call at `time`.
struct Launches {
  Nanoseconds time = 0;
  std::int64_t kernels = 0;
  Nanoseconds compute = 0;
  Nanoseconds communication = 0;
  Nanoseconds copies = 0;
};

template <class Sum>
void add_work(Sum& sum, WorkKind kind, Nanoseconds time) {
  if (kind == WorkKind::kernel || kind == WorkKind::communication || kind == WorkKind::cpu) ++sum.kernels;
  if (kind == WorkKind::kernel || kind == WorkKind::graph || kind == WorkKind::cpu)
    sum.compute = capped_sum(sum.compute, time);
  if (kind == WorkKind::communication || kind == WorkKind::peer)
    sum.communication = capped_sum(sum.communication, time);
  if (crosses_link(kind) || kind == WorkKind::disk) sum.copies = capped_sum(sum.copies, time);
}

template <class Sum>
void add_launches(Sum& sum, const Launches& until, const Launches& since = {}) {
  sum.kernels += until.kernels - since.kernels;
  sum.compute = capped_sum(sum.compute, until.compute - since.compute);
  sum.communication = capped_sum(sum.communication, until.communication - since.communication);
  sum.copies = capped_sum(sum.copies, until.copies - since.copies);
}

/// What was launched when. Threads that feed the same streams share a list, since a server may have
/// thousands.
class LaunchHistory {
 public:
  explicit LaunchHistory(const Subject& subject) : trace_(subject.trace), streams_(trace_.lanes().size()) {
    const Recording& recording = subject.recording;
    for (const Thread& thread : subject.graph.threads) streams_[thread.lane] = thread.streams;
    for (const std::vector<SpanId>& work : recording.work) {
      for (const SpanId span : work) {
        const SpanId call = recording.call_of(span);
        if (call == no_span) continue;
        const LaneId lane = trace_.lane_of(call);
        std::vector<Launches>& list = lists_[trace_.lane(lane).rank][streams_[lane]];
        if (list.empty()) list.push_back({-max_trace_time - 1});
        if (list.back().time != trace_.start(call)) list.push_back({trace_.start(call)});
        add_work(list.back(), recording.kind(span), trace_.duration(span));
      }
    }
    for (auto& [rank, lists] : lists_) {
      for (auto& [streams, list] : lists) {
        std::ranges::stable_sort(list, {}, &Launches::time);
        for (std::size_t index = 1; index < list.size(); ++index) add_launches(list[index], list[index - 1]);
      }
    }
  }

  /// A range covers the launches of its own thread and of those that feed the same streams, as the thread of
  /// a backward pass does. One on a lane that launches nothing covers its whole rank.
  void add_inside(SpanId range, RangeProfile& row) const {
    const LaneId lane = trace_.lane_of(range);
    const auto lists = lists_.find(trace_.lane(lane).rank);
    if (lists == lists_.end()) return;
    const auto before = [](const std::vector<Launches>& list, Nanoseconds time) {
      return std::ranges::lower_bound(list, time, {}, &Launches::time)[-1];
    };
    const std::uint64_t own = streams_[lane] == 0 ? ~std::uint64_t{0} : streams_[lane];
    for (const auto& [streams, list] : lists->second) {
      if ((streams & own) != 0)
        add_launches(row, before(list, trace_.end(range)), before(list, trace_.start(range)));
    }
  }

 private:
  const Trace& trace_;
  /// By lane, as `Thread::streams`.
  std::vector<std::uint64_t> streams_;
  /// By rank and streams. Each list starts with an entry of nothing.
  std::map<std::int32_t, std::map<std::uint64_t, std::vector<Launches>>> lists_;
};

/// PyTorch's NVTX ranges end in the number of the call: "aten::mul, op_id = 322567".
std::string_view without_serial(std::string_view name) {
  return name.substr(0, std::min(name.find(", op_id = "), name.find(", seq = ")));
}

/// A schedule's steps are the iterations of its phases.
void add_iterations(const Recording& recording, TraceProfile& profile) {
  const Trace& trace = recording.trace;
  std::map<std::pair<std::string_view, std::int32_t>, std::pair<Nanoseconds, RangeProfile>> iterations;
  for (const std::vector<SpanId>& work : recording.work) {
    for (const SpanId span : work) {
      const std::optional<TraceStep> step = trace.step(span);
      if (!step) continue;
      auto& [end, row] =
          iterations.try_emplace({step->phase, step->iteration}, trace.end(span), RangeProfile{.count = 1})
              .first->second;
      end = std::max(end, trace.end(span));
      add_work(row, recording.kind(span), trace.duration(span));
    }
  }
  std::vector<std::pair<Nanoseconds, RangeProfile>> ordered;
  ordered.reserve(iterations.size());
  for (auto& [key, entry] : iterations) {
    entry.second.name = fmt::format("{} {}", key.first, key.second);
    ordered.push_back(std::move(entry));
  }
  std::ranges::stable_sort(ordered, {}, [](const auto& entry) { return entry.first; });
  Nanoseconds previous = trace.extent().start;
  for (auto& [end, row] : ordered) {
    row.time = end - previous;
    previous = end;
    profile.steps.push_back(std::move(row));
  }
}

}  // namespace

void add_ranges(const Subject& subject, int top, TraceProfile& profile) {
  const Trace& trace = subject.trace;
  const LaunchHistory launches(subject);
  std::map<std::pair<std::int32_t, std::string_view>, RangeProfile> by_name;
  for (LaneId lane = 0; lane < std::ssize(trace.lanes()); ++lane) {
    const std::int32_t rank = trace.lane(lane).rank;
    std::map<std::string_view, Nanoseconds> open_until;
    for (const SpanId span : subject.recording.ranges[lane]) {
      const std::string_view name = without_serial(trace.label(span).name);
      // A range inside one of its own name is already counted.
      const auto [open, is_new] = open_until.try_emplace(name, trace.end(span));
      if (!is_new && trace.start(span) < open->second) continue;
      open->second = trace.end(span);
      RangeProfile& row =
          name.starts_with("ProfilerStep") ? profile.steps.emplace_back() : by_name[{rank, name}];
      if (row.count++ == 0) row.name = name;
      row.rank = rank;
      row.time = capped_sum(row.time, trace.duration(span));
      launches.add_inside(span, row);
    }
  }
  std::ranges::stable_sort(profile.steps, {}, &RangeProfile::rank);
  if (profile.steps.empty()) add_iterations(subject.recording, profile);
  for (auto& [key, row] : by_name) profile.ranges.push_back(std::move(row));
  std::ranges::stable_sort(profile.ranges, std::greater{}, [](const RangeProfile& row) {
    return std::max(row.time, capped_sum(row.compute, row.communication + row.copies));
  });
  profile.ranges.resize(std::min<std::size_t>(profile.ranges.size(), top));
}

}  // namespace spillcast::replay
