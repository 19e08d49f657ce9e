#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "api/compare.hpp"
#include "api/timeline.hpp"
#include "executor/cuda/record/timeline.hpp"
#include "tests/profiler/replay/script.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

/// Each with its microseconds.
std::vector<std::string> causes_between(const Trace& before, const Trace& after) {
  const Comparison comparison = compare(before, after);
  std::vector<std::string> causes;
  causes.reserve(comparison.causes.size());
  for (const Cause& cause : comparison.causes)
    causes.push_back(fmt::format("{}: {:+}", cause.description, std::llround(1e6 * cause.seconds)));
  return causes;
}

/// A kernel runs while the host works for 490 us. The host then waits for it, and launches one more.
Script waiting_host(double kernel_us, double host_us = 490, std::string_view step = "ProfilerStep#1") {
  const double wake = 15 + std::max(kernel_us, host_us);
  Script script;
  script.kernel({0, 10}, {10, 10 + kernel_us}, 7, "void gemm");
  script.wait_for_stream({10 + host_us, wake});
  script.kernel({wake + 5, wake + 15}, {wake + 15, wake + 25}, 7, "relu");
  script.range(step, {0, wake + 35});
  return script;
}

TEST(BeforeAndAfter, AFasterKernelExplainsOnlyWhatTheHostDidNotHide) {
  // The wait ends at 815 us, and then at 505.
  const Script before = waiting_host(800);
  const Script after = waiting_host(400, 490, "ProfilerStep#2");
  EXPECT_THAT(causes_between(before.trace, after.trace), ElementsAre("gemm took 0.500 times as long: -310"));
  EXPECT_EQ(compare(before.trace, after.trace).steps_unmatched(), 0);
}

TEST(BeforeAndAfter, ASlowerHostIsNamed) {
  EXPECT_THAT(causes_between(waiting_host(400).trace, waiting_host(400, 590).trace),
              ElementsAre("the host's own work took longer: +100"));
}

TEST(BeforeAndAfter, OneMoreKernelShiftsNoOtherLaunch) {
  Script before;
  before.kernel({0, 10}, {10, 110}, 7, "gemm");
  Script after;
  after.kernel({0, 10}, {10, 60}, 7, "cast");
  after.kernel({10, 20}, {60, 160}, 7, "gemm");
  // Calls are the even spans.
  EXPECT_THAT(compare(before.trace, after.trace).predicted.twins, ElementsAre(2, 3));
  EXPECT_THAT(causes_between(before.trace, after.trace),
              ElementsAre("cast ran in the second trace only: +50"));
}

TEST(BeforeAndAfter, PinnedMemoryIsExplainedByItsRate) {
  // The call stays for most of a pageable copy, and the wait after it for the rest.
  Script before;
  before.to_gpu({0, 910}, {10, 1010}, 4'000'000, 7, HostPages::pageable);
  before.wait_for_stream({910, 1010});
  before.kernel({1010, 1020}, {1020, 1030});
  Script after;
  after.to_gpu({0, 10}, {10, 210}, 4'000'000);
  after.wait_for_stream({10, 210});
  after.kernel({210, 220}, {220, 230});
  EXPECT_THAT(causes_between(before.trace, after.trace),
              ElementsAre("copies to the device ran at 20.0 GB/s, not 4.00 GB/s: -800"));
}

TEST(RecordedTimeline, SpansThatOverlapOnAStreamAreCounted) {
  Script script;
  script.kernel({0, 10}, {10, 110});
  script.kernel({10, 20}, {110, 210});
  EXPECT_THAT(profile_trace(script.trace).notes, testing::IsEmpty());
  script.kernel({20, 30}, {200, 300});
  EXPECT_THAT(profile_trace(script.trace).notes, ElementsAre(testing::HasSubstr("stream had ended: 1.")));
}

TEST(RecordedTimeline, KnowsLaunchesStreamOrderEventsAndWaits) {
  Script script;
  const SpanId copy = script.to_gpu({0, 10}, {10, 110}, mib);
  const SpanId first = script.kernel({10, 20}, {110, 210});
  script.order(20, 7, 8);
  const SpanId second = script.kernel({20, 30}, {212, 312}, 8);
  script.wait_for_stream({30, 315}, 8);
  const SpanId wait = second + 1;
  script.range("step", {0, 314});
  const Timeline timeline(script.trace);
  // Each call is the span before its work.
  EXPECT_THAT(timeline.waits_of(first).spans, UnorderedElementsAre(copy, first - 1));
  EXPECT_EQ(timeline.waits_of(second).gate, first);
  EXPECT_EQ(timeline.waits_of(second).gap, 2000);
  EXPECT_EQ(timeline.waits_of(wait).gate, second);
  EXPECT_THAT(
      timeline.critical_path(),
      ElementsAre(PathStep{copy - 1, 0, 10'000}, PathStep{copy, 0, 100'000}, PathStep{first, 0, 100'000},
                  PathStep{second, 2000, 100'000}, PathStep{wait, 0, 3000}));
}

TEST(RecordedTimeline, ARealJobsReplayIsExplainedByItsCopies) {
  REQUIRE_SHARED();
  const Trace trace = read_trace(shared_path("traces/nsys2026_h100_2gpu.sqlite.gz"));
  Trace replayed;
  replay_trace(trace, {.speeds = {.link = 2}}, &replayed);
  const Comparison comparison = compare(trace, replayed);
  EXPECT_EQ(comparison.steps_unmatched(), 0);
  double explained = 0;
  for (const Cause& cause : comparison.causes) explained += cause.seconds;
  EXPECT_NEAR(explained, to_seconds(comparison.difference()), 1e-6);
  EXPECT_EQ(comparison.causes.at(0).kind, CauseKind::copy_rate);
  EXPECT_NEAR(comparison.causes.at(0).seconds / explained, 1, 0.05);
}

TEST(OwnRecording, ProfilesAndReplays) {
  using enum cupti::Kind;
  std::vector<record::ProcessRecording> processes(1);
  cupti::Activities& activities = processes[0].activities;
  activities.names = {"",
                      "cudaMemcpyAsync",
                      "cudaEventRecord",
                      "cudaStreamWaitEvent",
                      "cudaLaunchKernel",
                      "k",
                      "cudaStreamSynchronize",
                      "step"};
  const auto add = [&](cupti::Kind kind, std::uint32_t name, std::uint32_t correlation, Interval us,
                       std::uint32_t stream = 0) -> cupti::Activity& {
    return activities.all.emplace_back(cupti::Activity{.start = 1000 * us.start,
                                                       .end = 1000 * us.end,
                                                       .name = name,
                                                       .correlation = correlation,
                                                       .stream = stream,
                                                       .event = 9,
                                                       .kind = kind});
  };
  // Stream 2's kernel waits for stream 1's copy, and the host for it, before a last kernel.
  add(range, 7, 0, {0, 1400});
  add(call, 1, 1, {0, 10});
  cupti::Activity& upload = add(copy, 0, 1, {10, 1010}, 1);
  upload.bytes = 8 * mib;
  upload.direction = cupti::Direction::to_device;
  upload.from = cupti::Memory::pinned;
  add(call, 2, 2, {10, 12});
  add(event_record, 0, 2, {}, 1);
  add(call, 3, 3, {12, 14});
  add(stream_wait, 0, 3, {12, 14}, 2);
  add(call, 4, 4, {14, 24});
  add(kernel, 5, 4, {1010, 1210}, 2);
  add(call, 6, 5, {24, 1210});
  add(stream_sync, 0, 5, {24, 1210}, 2);
  add(call, 4, 6, {1210, 1220});
  add(kernel, 5, 6, {1220, 1320}, 2);
  const TemporaryFolder folder;
  write_trace(record::to_trace(processes), folder.path("t.json"));
  const Trace trace = read_trace(folder.path("t.json"));

  const TraceProfile profile = profile_trace(trace, {});
  EXPECT_EQ(profile.devices.at(0).kernels, 2);
  EXPECT_EQ(profile.devices.at(0).copy_classes.at(0).pages, HostPages::pinned);
  EXPECT_EQ(profile.ranges.at(0).kernels, 2);
  // All that follows the copy moves up by its 500 us.
  const Replay replay = replay_trace(trace, {.speeds = {.link = 2}});
  EXPECT_NEAR(replay.measured_s, 1310e-6, 1e-9);
  EXPECT_NEAR(replay.replayed_s, 810e-6, 1e-9);
  EXPECT_EQ(replay.inferred_share, 0);
}

}  // namespace
}  // namespace spillcast
