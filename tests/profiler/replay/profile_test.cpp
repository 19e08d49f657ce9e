#include <gmock/gmock.h>

#include <numeric>

#include "api/predict.hpp"
#include "base/csv.hpp"
#include "base/files.hpp"
#include "base/value.hpp"
#include "tests/profiler/replay/script.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/pipeline_trace.hpp"

namespace spillcast {
namespace {

Nanoseconds length_of(const CriticalPath& path) {
  return std::accumulate(path.parts.begin(), path.parts.end(), Nanoseconds{0});
}

TEST(Profile, SplitsAGpusTimeAndFollowsItsCriticalPath) {
  Script script("NVIDIA A100-SXM4-40GB");
  script.range("ProfilerStep#1", {0, 700});
  script.range("forward", {0, 15});
  script.kernel({0, 10}, {10, 410}, 7, "gemm");
  script.to_gpu({20, 30}, {310, 610}, 2 * mib, 9);
  script.wait_for_stream({30, 615}, 9);
  script.range("ProfilerStep#2", {700, 800});
  script.kernel({700, 710}, {710, 910}, 7, "ncclAllReduce");
  const TraceProfile profile = profile_trace(script.trace);
  const DeviceProfile& gpu = profile.devices.at(0);
  EXPECT_EQ(gpu.link, "PCIe 4.0 x16");
  EXPECT_EQ(
      std::tuple(gpu.span, gpu.compute, gpu.exposed_communication, gpu.exposed_copies, gpu.overlap, gpu.idle),
      std::tuple(900'000, 400'000, 200'000, 200'000, 100'000, 100'000));
  EXPECT_EQ(gpu.copy_classes.at(0).least_bytes, mib);
  EXPECT_EQ(profile.top_kernels.at(0).name, "gemm");

  const CriticalPath& path = profile.critical_path;
  EXPECT_EQ(std::tuple(path[PathPart::communication], path[PathPart::host], path[PathPart::latency],
                       path[PathPart::copies], path[PathPart::unexplained]),
            std::tuple(200'000, 95'000 + 20'000, 5'000, 300'000, 280'000));
  ASSERT_EQ(profile.steps.size(), 2);
  EXPECT_EQ(std::tuple(profile.steps[0].compute, profile.steps[0].copies, profile.steps[1].communication),
            std::tuple(400'000, 300'000, 200'000));
  EXPECT_EQ(std::tuple(profile.ranges.at(0).compute, profile.ranges.at(0).copies), std::tuple(400'000, 0));
}

TEST(Profile, SpansThatRunFrom1970DoNotOverflowASum) {
  // Each lasts 54 years, and six of them are more than 64 bits of nanoseconds hold.
  constexpr double now = 1.7e15;
  Script script;
  for (script.thread = 1; script.thread <= 6; ++script.thread) {
    script.range("step", {0, now});
    script.kernel({0, now}, {0, now}, script.thread);
    script.to_gpu({0, now}, {0, now}, mib, 10 + script.thread);
  }
  const TraceProfile profile = profile_trace(script.trace);
  EXPECT_EQ(profile.top_kernels.at(0).time, max_trace_time);
  EXPECT_EQ(profile.top_host_spans.at(0).time, max_trace_time);
  EXPECT_EQ(profile.ranges.at(0).time, max_trace_time);
  EXPECT_EQ(profile.ranges.at(0).compute, max_trace_time);
  EXPECT_EQ(profile.devices.at(0).copy_classes.at(0).time, max_trace_time);
}

TEST(Profile, AThreadAndAStreamForEachRequest) {
  // Every 100 us a new thread runs a kernel of 80 us on a new stream, and waits for the whole GPU.
  constexpr int requests = 1000;
  Script script;
  for (script.thread = 0; script.thread < requests; ++script.thread) {
    const double start = 100.0 * script.thread;
    script.range("request", {start, start + 100});
    script.kernel({start, start + 10}, {start + 10, start + 90}, script.thread);
    script.wait_for_gpu({start + 10, start + 90});
  }
  const RangeProfile row = profile_trace(script.trace).ranges.at(0);
  EXPECT_EQ(std::tuple(row.count, row.kernels, row.compute),
            std::tuple(requests, requests, requests * 80'000));
}

TEST(Profile, ATraceWithNoGpuIsOrdinary) {
  Script script;
  EXPECT_EQ(profile_trace(script.trace).span, 0);
  script.range("load", {100, 400});
  script.trace.info().repairs["unclosed spans"] = 2;
  const TraceProfile profile = profile_trace(script.trace);
  EXPECT_TRUE(profile.devices.empty());
  EXPECT_EQ(profile.top_host_spans.at(0).time, 300'000);
  EXPECT_THAT(to_json(profile), ::testing::HasSubstr("\"unclosed spans\": 2"));
  Trace result;
  EXPECT_EQ(replay_trace(script.trace, {.speeds = {.link = 2}}, &result).replayed_s, 300e-6);
  EXPECT_EQ(result.extent(), script.trace.extent());
}

class SharedTrace : public ::testing::TestWithParam<const char*> {};

TEST_P(SharedTrace, GivesTheExpectedFiguresAndReplaysAsRecorded) {
  REQUIRE_SHARED();
  const Trace trace = read_trace(shared_path(std::string("traces/") + GetParam()));
  const TraceProfile profile = profile_trace(trace);
  const Value json = parse_json(to_json(profile), "profile");
  const std::vector<Value>& devices = json.find("devices")->items();
  const CsvTable table(read_text_file(shared_path("traces/expected.csv"), mib), "expected.csv", "file");
  std::size_t rows = 0;
  for (const CsvRow& row : table.rows()) {
    if (row.text("file") != GetParam()) continue;
    const Value& device = devices.at(rows++);
    for (const std::string& column : table.columns()) {
      if (column != "file") {
        EXPECT_EQ(to_json(*device.find(column)), row.find(column).empty() ? "null" : row.find(column))
            << column;
      }
    }
  }
  EXPECT_EQ(devices.size(), rows);
  EXPECT_EQ(length_of(profile.critical_path), profile.span);
  const Replay same = replay_trace(trace);
  EXPECT_NEAR(same.replayed_s, same.measured_s, 0.001 * same.measured_s);

  // With everything twice as fast, only latencies and fixed delays are left to hold it above half.
  const Replay faster = replay_trace(trace, {.speeds = {2, 2, 2, 2, 2}});
  EXPECT_GE(faster.replayed_s, 0.499 * same.measured_s);
  EXPECT_LE(faster.replayed_s, (devices.empty() ? 1 : 0.6) * same.measured_s);
}

INSTANTIATE_TEST_SUITE_P(All, SharedTrace,
                         ::testing::Values("a100_alexnet_pageable_htod.json.gz", "a100_event_sync.json.gz",
                                           "a100_htod_overlap.json.gz", "a100_stream_wait_event.json.gz",
                                           "cpu_only.json.gz", "mi250_copies_without_bytes.json.gz",
                                           "nsys2022_a100_saxpy.sqlite.gz",
                                           "nsys2025_rtx3060_graph.sqlite.gz", "nsys2026_h100_2gpu.sqlite.gz",
                                           "recsys_rank1_htod_overlap.json.gz", "v100_htod_overlap.json.gz",
                                           "v100_nccl_ns_timestamps.json.gz", "v100_resnet50_2021.json.gz",
                                           "chrome_flows.json"));

TEST(OwnTraces, AFasterDiskShiftsTheLimitToCompute) {
  // Ten reads of 4 ms and computes of 3. From the first compute: 9 reads and a compute, then 10 computes.
  const Trace trace = trace_of({4, 3});
  EXPECT_NEAR(replay_trace(trace).replayed_s, 0.039, 1e-9);
  EXPECT_NEAR(replay_trace(trace, {.speeds = {.disk = 2}}).replayed_s, 0.030, 1e-9);
  EXPECT_EQ(profile_trace(trace).critical_path[PathPart::disk], 36 * millisecond);
}

TEST(OwnTraces, TellsTheGpusOfSeveralMachinesApart) {
  Trace trace;
  for (const char* group : {"Machine 0 GPU 0", "Machine 0 GPU 1", "Machine 1 GPU 0", "Machine 1"}) {
    trace.add_span({.duration = 10, .lane = trace.add_lane({"out", group, LaneKind::copy_to_host})});
  }
  std::vector<TracedGpu> gpus;
  for (const DeviceProfile& device : profile_trace(trace).devices) gpus.push_back(device.gpu);
  EXPECT_THAT(gpus, ::testing::ElementsAre(TracedGpu{0, 0}, TracedGpu{0, 1}, TracedGpu{1, 0}));
}

TEST(OwnTraces, ADoubledLinkIsWithinTwoPercentOfPredictingIt) {
  const std::vector<std::vector<Setting>> jobs = {
      {{"job.batch", "1"}},
      {{"job.batch", "16"}},
      {{"job.batch", "16"}, {"plan.prefetch", "0"}},
      {{"job.batch", "8"}, {"plan.kv", "ram"}},
      {{"plan.host_memory", "pageable"}},
      {{"plan.host_memory", "zero-copy"}},
  };
  for (const std::vector<Setting>& job : jobs) {
    const auto trace_on = [&](const char* slot) {
      Question question{.settings = {{"model.name", "opt-6.7b"},
                                     {"model.layers", "6"},
                                     {"machine.gpu", "rtx-4090"},
                                     {"machine.pcie", slot},
                                     {"job.prompt", "512"},
                                     {"job.output", "3"},
                                     {"plan.weights", "ram"}}};
      question.settings.insert(question.settings.end(), job.begin(), job.end());
      return predict_with_trace(question, 100'000).trace;
    };
    const Trace slow = trace_on("4.0 x8");
    const double direct = to_seconds(profile_trace(trace_on("4.0 x16")).span);
    const Replay replay = replay_trace(slow, {.speeds = {.link = 2}});
    EXPECT_NEAR(replay.unchanged_s, replay.measured_s, 1e-6 * replay.measured_s);
    EXPECT_NEAR(replay.replayed_s, direct, 0.02 * direct) << job.back().key;
    if (job.back().value == "zero-copy")
      continue;  // With no copies, the trace does not show its link's rate.
    EXPECT_NEAR(replay_trace(slow, {.pcie = "4.0 x16"}).replayed_s, direct, 0.02 * direct) << job.back().key;
  }
}

}  // namespace
}  // namespace spillcast
