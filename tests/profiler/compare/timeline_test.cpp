#include "api/timeline.hpp"

#include <gmock/gmock.h>

#include "tests/support/pipeline_trace.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;

class OneTrace : public ::testing::Test {
 protected:
  SpanId add(LaneId lane, Nanoseconds start, Nanoseconds end, Role role = Role::other, Bytes bytes = 0) {
    return trace.add_span({start, end - start, lane, "span", role, bytes});
  }

  Trace trace;
  LaneId gpu = trace.add_lane({"GPU", "", LaneKind::compute});
  LaneId cpu = trace.add_lane({"CPU", "", LaneKind::cpu_compute});
  LaneId link = trace.add_lane({"Link", "", LaneKind::copy_to_device});
  LaneId disk = trace.add_lane({"Disk", "", LaneKind::disk_read});
  LaneId host = trace.add_lane({"Host", "", LaneKind::host_thread});
};

TEST_F(OneTrace, MayBeEmpty) {
  const Timeline timeline(trace);
  EXPECT_EQ(timeline.summary().overlap, 0);
  EXPECT_TRUE(timeline.critical_path().empty());
}

TEST_F(OneTrace, SplitsCopyTimeIntoHiddenAndExposed) {
  // Compute runs over 10-20, 30-70 and 80-85. Copies run over 0-40 and 50-60: 30 of their 50 are hidden.
  add(gpu, 30, 45);
  add(gpu, 10, 20);
  add(cpu, 40, 70);
  add(cpu, 80, 85);
  add(disk, 0, 25);
  add(link, 15, 40);
  add(link, 50, 60);
  add(host, 0, 100);
  const TraceSummary summary = Timeline(trace).summary();
  EXPECT_EQ(summary.extent, (Interval{0, 100}));
  EXPECT_EQ(summary.compute_busy, 55);
  EXPECT_EQ(summary.copy_busy, 50);
  EXPECT_DOUBLE_EQ(summary.overlap, 0.6);
  EXPECT_THAT(summary.exposed, ElementsAre(Interval{0, 10}, Interval{20, 30}));
  EXPECT_DOUBLE_EQ(Timeline(trace).summary({15, 35}).overlap, 0.5);
}

TEST_F(OneTrace, HidesACopyBehindItsOwnGpuOnly) {
  // As a recording and as a schedule name a second GPU. Its copy runs over 10-50, and it computes from 40.
  for (Lane second : {Lane{.device = 1}, Lane{.rank = 1, .device = 0}, Lane{.group = "GPU 1"}}) {
    trace = {};
    add(trace.add_lane({"GPU", "GPU 0", LaneKind::compute}), 0, 100);
    add(trace.add_lane({"Disk", "Host", LaneKind::disk_read}), 60, 80);
    second.kind = LaneKind::copy_to_device;
    add(trace.add_lane(second), 10, 50);
    second.kind = LaneKind::compute;
    add(trace.add_lane(second), 40, 55);
    const TraceSummary summary = Timeline(trace).summary();
    EXPECT_THAT(summary.exposed, ElementsAre(Interval{10, 40}));
    EXPECT_DOUBLE_EQ(summary.overlap, (10.0 + 20) / (40 + 20));
  }
}

TEST_F(OneTrace, ACopyStaysHiddenWhileAnotherGpusIsExposed) {
  trace = {};
  add(trace.add_lane({"GPU", "GPU 0", LaneKind::compute}), 0, 100);
  const LaneId first = trace.add_lane({"Link", "GPU 0", LaneKind::copy_to_device});
  const LaneId second = trace.add_lane({"Link", "GPU 1", LaneKind::copy_to_device});
  add(first, 10, 50);
  add(second, 10, 50);
  const Exposure exposure = Timeline(trace).exposure();
  EXPECT_TRUE(exposure.by_path[exposure.path_of_lane[first]].empty());
  EXPECT_THAT(exposure.by_path[exposure.path_of_lane[second]], ElementsAre(Interval{10, 50}));
}

TEST_F(OneTrace, TotalsARangeInProportion) {
  // 50-150 holds half of the first copy, all of the second, which overlaps it, and none of the others.
  add(link, 0, 100, Role::weight, 1000);
  add(link, 90, 120, Role::kv, 60);
  add(link, 10, 20, Role::kv, 7);
  add(link, 150, 160, Role::kv, 7);
  const LaneTotals totals = Timeline(trace).totals({50, 150})[link];
  EXPECT_EQ(totals.busy, 70);
  EXPECT_EQ(totals.all.spans, 2);
  EXPECT_DOUBLE_EQ(totals.all.seconds, 80e-9);
  EXPECT_DOUBLE_EQ(totals.all.bytes, 560);
  EXPECT_DOUBLE_EQ(totals.by_role[static_cast<int>(Role::weight)].bytes, 500);
}

TEST_F(OneTrace, SaysWhatASpanWaitedFor) {
  const SpanId outer = add(gpu, 0, 10);
  add(gpu, 2, 5);
  const SpanId copy = add(link, 0, 12);
  const SpanId next = add(gpu, 15, 20);
  trace.add_flow(copy, next);
  const Waits waits = Timeline(trace).waits_of(next);
  EXPECT_THAT(waits.spans, ElementsAre(outer, copy));
  EXPECT_EQ(waits.gate, copy);
  EXPECT_EQ(waits.gap, 3);
}

TEST_F(OneTrace, FollowsALaunchThatOutlastsItsKernelsStartAndIgnoresACycle) {
  add(disk, 0, 1);
  const SpanId launch = add(host, 2, 10);
  const SpanId kernel = add(gpu, 7, 20);
  trace.add_flow(launch, kernel);
  trace.add_flow(kernel, launch);
  EXPECT_THAT(Timeline(trace).critical_path(), ElementsAre(PathStep{launch, 2, 5}, PathStep{kernel, 0, 13}));
}

TEST(CriticalPath, RunsAlongTheSlowerLane) {
  // Reads are the even spans, and computes the odd ones.
  const auto path_of = [](const Trace& trace) {
    std::vector<SpanId> spans;
    for (const PathStep& step : Timeline(trace).critical_path()) spans.push_back(step.span);
    return spans;
  };
  EXPECT_THAT(path_of(trace_of({.read = 3, .compute = 2, .layers = 3})), ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(path_of(trace_of({.read = 2, .compute = 3, .layers = 3})), ElementsAre(0, 1, 3, 5));
}

}  // namespace
}  // namespace spillcast
