#include "executor/probes/bench.hpp"

#include <algorithm>
#include <cmath>

namespace spillcast {
namespace {

std::size_t repeats(double duration, double each, std::size_t most) {
  return static_cast<std::size_t>(
      std::clamp(duration / std::max(each, 1e-9), 1.0, static_cast<double>(most)));
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Ticket Bench::submit(StreamId stream, Task task, StepRecord& record, std::vector<Ticket> waits) {
  device_.submit({stream, std::move(task), std::move(waits), &record, "probe"});
  return {stream, ++submitted_[stream]};
}

double Bench::time(StreamId stream, const Tasks& tasks, double duration) {
  // The first run warms up and tells how many to queue. A long one is its own measurement.
  StepRecord first;
  submit(stream, tasks(), first);
  device_.drain();
  if (first.end - first.start >= duration) return first.end - first.start;
  // Only the two ends are timed, since on a GPU each record would put events between the tasks.
  const std::size_t count = repeats(duration, first.end - first.start, 400);
  std::array<StepRecord, 2> ends;
  submit(stream, tasks(), ends[0]);
  for (std::size_t index = 1; index < count; ++index, ++submitted_[stream])
    device_.submit({.stream = stream, .task = tasks(), .name = "probe", .awaited = false});
  submit(stream, tasks(), ends[1]);
  device_.drain();
  return (ends[1].end - ends[0].end) / static_cast<double>(count);
}

std::array<double, 2> Bench::time_together(std::array<StreamId, 2> streams, const std::array<Tasks, 2>& tasks,
                                           std::array<double, 2> alone, double duration) {
  std::array<std::vector<StepRecord>, 2> records;
  for (const int side : {0, 1}) records[side].resize(2 + repeats(duration, alone[side], 1000));
  for (const int side : {0, 1}) {
    for (StepRecord& record : records[side]) submit(streams[side], tasks[side](), record);
  }
  device_.drain();
  const double start = std::max(records[0].front().start, records[1].front().start);
  const double end = std::min(records[0].back().end, records[1].back().end);
  for (const int side : {0, 1}) {
    std::erase_if(records[side],
                  [&](const StepRecord& record) { return record.start < start || record.end > end; });
    if (records[side].empty()) continue;
    alone[side] =
        (records[side].back().end - records[side].front().start) / static_cast<double>(records[side].size());
  }
  return alone;
}

double Bench::hand_over(std::array<StreamId, 2> streams, const std::array<Tasks, 2>& tasks, int count) {
  std::vector<StepRecord> records(count);
  std::vector<Ticket> last;
  for (int index = 0; index < count; ++index)
    last = {submit(streams[index % 2], tasks[index % 2](), records[index], last)};
  device_.drain();
  std::vector<double> gaps;
  for (int index = 1; index < count; ++index) gaps.push_back(records[index].start - records[index - 1].end);
  return std::max(0.0, median(gaps));
}

}  // namespace spillcast
