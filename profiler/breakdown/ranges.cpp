#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "profiler/breakdown/breakdown.hpp"

namespace spillcast::replay {
namespace {

/// The work that a thread had launched up to and including the call at `time`.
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
  if (kind == WorkKind::kernel || kind == WorkKind::graph || kind == WorkKind::cpu) sum.compute += time;
  if (kind == WorkKind::communication || kind == WorkKind::peer) sum.communication += time;
  if (crosses_link(kind) || kind == WorkKind::disk) sum.copies += time;
}

template <class Sum>
void add_launches(Sum& sum, const Launches& launches, int sign) {
  sum.kernels += sign * launches.kernels;
  sum.compute += sign * launches.compute;
  sum.communication += sign * launches.communication;
  sum.copies += sign * launches.copies;
}

/// By lane. Each list that is not empty starts with an entry of nothing.
std::vector<std::vector<Launches>> launches_by_lane(const Recording& recording) {
  const Trace& trace = recording.trace;
  std::vector<std::vector<Launches>> lanes(recording.work.size());
  for (const std::vector<SpanId>& work : recording.work) {
    for (const SpanId span : work) {
      const SpanId call = recording.call_of(span);
      if (call == no_span) continue;
      std::vector<Launches>& lane = lanes[trace.lane_of(call)];
      if (lane.empty()) lane.push_back({-max_trace_time - 1});
      if (lane.back().time != trace.start(call)) lane.push_back({trace.start(call)});
      add_work(lane.back(), recording.kind(span), trace.duration(span));
    }
  }
  for (std::vector<Launches>& lane : lanes) {
    std::ranges::stable_sort(lane, {}, &Launches::time);
    for (std::size_t index = 1; index < lane.size(); ++index) add_launches(lane[index], lane[index - 1], 1);
  }
  return lanes;
}

/// A range covers the launches of its own thread and of those that feed the same streams, as the thread of a
/// backward pass does. One on a lane that launches nothing covers its whole rank.
std::vector<LaneId> lanes_under(const Subject& subject, LaneId lane) {
  const std::vector<Thread>& threads = subject.graph.threads;
  const auto own = std::ranges::find(threads, lane, &Thread::lane);
  const std::uint64_t streams = own == threads.end() || own->streams == 0 ? ~std::uint64_t{0} : own->streams;
  std::vector<LaneId> lanes;
  for (const Thread& thread : threads) {
    if ((thread.streams & streams) != 0 &&
        subject.trace.lane(thread.lane).rank == subject.trace.lane(lane).rank)
      lanes.push_back(thread.lane);
  }
  return lanes;
}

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
  const std::vector<std::vector<Launches>> launches = launches_by_lane(subject.recording);
  std::map<std::pair<std::int32_t, std::string_view>, RangeProfile> by_name;
  for (LaneId lane = 0; lane < std::ssize(launches); ++lane) {
    if (subject.recording.ranges[lane].empty()) continue;
    const std::int32_t rank = trace.lane(lane).rank;
    const std::vector<LaneId> covered = lanes_under(subject, lane);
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
      row.time += trace.duration(span);
      for (const LaneId thread : covered) {
        const auto before = [&](Nanoseconds time) {
          return std::ranges::lower_bound(launches[thread], time, {}, &Launches::time)[-1];
        };
        add_launches(row, before(trace.end(span)), 1);
        add_launches(row, before(trace.start(span)), -1);
      }
    }
  }
  std::ranges::stable_sort(profile.steps, {}, &RangeProfile::rank);
  if (profile.steps.empty()) add_iterations(subject.recording, profile);
  for (auto& [key, row] : by_name) profile.ranges.push_back(std::move(row));
  std::ranges::stable_sort(profile.ranges, std::greater{}, [](const RangeProfile& row) {
    return std::max(row.time, row.compute + row.communication + row.copies);
  });
  profile.ranges.resize(std::min<std::size_t>(profile.ranges.size(), top));
}

}  // namespace spillcast::replay
