#include <random>

#include "tests/profiler/replay/script.hpp"
#include "tests/support/errors.hpp"

// Times are microseconds, and each expected figure is worked out beside it.

namespace spillcast {
namespace {

using ::testing::Contains;

constexpr double exact = 1e-3;
const WhatIf double_link{.speeds = {.link = 2}};
const WhatIf double_kernel{.speeds = {.kernel = 2}};

TEST(Replay, AHostWaitShrinksWithItsWork) {
  for (const bool names_waits : {true, false}) {
    Script script;
    script.names_waits = names_waits;
    script.to_gpu({0, 10}, {10, 1010}, 10'000'000);
    script.wait_for_stream({20, 1015});
    script.kernel({1115, 1125}, {1125, 1525});
    EXPECT_NEAR(script.replayed(), 1515, exact);
    // The copy, 5 to wake, 110 on the host, the kernel.
    EXPECT_NEAR(script.replayed(double_link), 500 + 5 + 110 + 400, exact);
    EXPECT_NEAR(script.replayed(double_kernel), 1000 + 5 + 110 + 200, exact);
    EXPECT_NEAR(script.replayed({.speeds = {.host = 2}}), 1000 + 5 + 55 + 400, exact);
    // Only the older form rests on inference: the 990 that the call waited.
    EXPECT_NEAR(replay_trace(script.trace).inferred_share, names_waits ? 0 : 990.0 / 1515, 1e-9);
  }
}

TEST(Replay, AWaitThatDidNotBindBindsWhenItsWorkSlows) {
  for (const bool names_waits : {true, false}) {
    Script script;
    script.names_waits = names_waits;
    script.kernel({0, 10}, {10, 1010});
    script.to_gpu({10, 20}, {20, 620}, 6'000'000, 9);
    script.order(20, 9, 7);
    script.kernel({20, 30}, {1010, 1110});
    EXPECT_NEAR(script.replayed(double_link), 1100, exact);
    EXPECT_NEAR(script.replayed({.speeds = {.link = 0.5}}), 10 + 1200 + 100, exact);
    EXPECT_NEAR(script.replayed(double_kernel), 10 + 600 + 50, exact);
  }
}

TEST(Replay, AnEventStandsForTheWorkQueuedBeforeItWasRecorded) {
  Script script;
  script.kernel({0, 10}, {10, 410});
  const std::int64_t record = script.call("cudaEventRecord", {10, 12});
  script.kernel({12, 20}, {410, 510});
  script.wait_for_event({20, 410}, record, 7);
  script.to_gpu({410, 420}, {420, 1420}, mib, 9);
  EXPECT_NEAR(script.replayed(double_kernel), 200 + 10 + 1000, exact);
}

TEST(Replay, AnEventPassesThroughAStreamWithNoWork) {
  Script script;
  script.to_gpu({0, 10}, {10, 110}, mib, 9);
  script.order(10, 9, 8);
  script.order(11, 8, 7);
  script.kernel({200, 210}, {210, 310});
  EXPECT_NEAR(script.replayed({.speeds = {.link = 0.1}}), 1000 + 100, exact);
}

TEST(Replay, AWaitRecordedOnTheWrongGpuStillFindsItsStream) {
  Script script;
  script.device = 1;
  script.kernel({0, 10}, {10, 1010}, 15);
  script.device = 0;
  script.wait_for_stream({10, 1010}, 15);
  script.device = 1;
  script.kernel({1010, 1020}, {1020, 1120}, 15);
  EXPECT_NEAR(script.replayed(double_kernel), 500 + 10 + 50, exact);
  EXPECT_EQ(replay_trace(script.trace).inferred_share, 0);
}

TEST(Replay, PollingUntilWorkEndsIsAWait) {
  const auto halved = [](int polls) {
    Script script;
    script.kernel({0, 10}, {10, 1010});
    for (int poll = 0; poll < polls; ++poll)
      script.call("cudaEventQuery", {15 + 100.0 * poll, 20 + 100.0 * poll});
    script.kernel({1020, 1030}, {1030, 1130});
    return script.replayed(double_kernel);
  };
  EXPECT_NEAR(halved(11), 500 + 20 + 50, exact);
  // This one gave up early, so the rest is the host's own time.
  EXPECT_NEAR(halved(5), 1020 + 50, exact);
}

TEST(Replay, APageableCopyHoldsItsCallerUntilItIsStaged) {
  Script script("NVIDIA A100-SXM4-40GB");
  // The call returns with a tenth of the copy to go. Then the host takes 1000 to launch.
  script.to_gpu({0, 900}, {0, 1000}, 2'000'000, 7, HostPages::pageable);
  script.kernel({1890, 1900}, {1900, 2000});
  EXPECT_NEAR(script.replayed(double_link), 450 + 1000 + 100, exact);
  // Pinned, the call takes 5.
  EXPECT_NEAR(script.replayed({.fixes = {FindingKind::pageable_copies}}), 5 + 1000 + 100, exact);
  const Replay faster = replay_trace(script.trace, {.pcie = "5.0 x16"});
  EXPECT_EQ(faster.replayed_s, faster.measured_s);
  EXPECT_THAT(faster.not_scaled, Contains(HasSubstr("pageable")));
}

TEST(Replay, AFullLaunchQueueIsNotHostTime) {
  // Once 1024 kernels of 100 are queued, each launch returns as one ends.
  Script script;
  double now = 0;
  for (int index = 0; index < 3000; ++index) {
    const double returns = std::max(now + 5, 5 + 100.0 * (index - 1023));
    script.kernel({now, returns}, {5 + 100.0 * index, 105 + 100.0 * index});
    now = returns;
  }
  EXPECT_NEAR(script.replayed({.speeds = {.kernel = 10}}), 3000 * 10, exact);
}

TEST(Replay, TheHostCannotRunFurtherAheadThanTheQueueIsDeep) {
  Script script;
  for (int index = 0; index <= 2048; ++index)
    script.kernel({5.0 * index, 5.0 * index + 5}, {5.0 * index + 5, 5.0 * index + 6});
  script.kernel({1'010'240, 1'010'245}, {1'010'245, 1'010'246});
  // Launch 2048 waits for kernel 1024, and the host's second of other work comes after that.
  EXPECT_NEAR(script.replayed({.speeds = {.kernel = 0.01}}), 1025 * 100 + 1'000'000 + 100, exact);
}

TEST(Replay, TheBackwardThreadAndTheMainOneWaitForEachOther) {
  Script script;
  script.kernel({0, 10}, {10, 1010});
  script.wait_for_stream({10, 1010});
  script.thread = 2;
  script.kernel({1200, 1210}, {1210, 2210});
  script.wait_for_stream({1210, 2210});
  script.thread = 1;
  script.kernel({2400, 2410}, {2410, 3410});
  EXPECT_NEAR(script.replayed(double_kernel), 3 * 500 + 2 * 200, exact);
}

TEST(Replay, ThreadsOnTheirOwnStreamsAreIndependent) {
  Script script;
  script.kernel({0, 10}, {10, 1010});
  script.wait_for_stream({10, 1010});
  script.thread = 2;
  script.kernel({1200, 1210}, {1210, 2210}, 9);
  EXPECT_NEAR(script.replayed(double_kernel), 1200 + 500, exact);
}

TEST(Replay, TheLegacyDefaultStreamTakesTurnsWithBlockingOnes) {
  Script script;
  script.kernel({0, 10}, {10, 510});
  script.to_gpu({10, 20}, {510, 610}, mib, 13);
  script.kernel({700, 710}, {710, 810});
  // The last kernel did not wait for the copy, but would.
  EXPECT_NEAR(script.replayed({.speeds = {.link = 0.25}}), 500 + 400 + 100, exact);
}

TEST(Replay, CopiesInOneDirectionShareTheLink) {
  // Side by side for 1000, so each needs 500 alone.
  Script together;
  together.to_gpu({0, 0}, {0, 1000}, mib, 8);
  together.to_gpu({0, 0}, {0, 1000}, mib, 9);
  EXPECT_NEAR(together.replayed(), 1000, exact);
  EXPECT_NEAR(together.replayed(double_link), 500, exact);

  // Apart in the recording, but a faster host makes them meet. The other direction is free.
  Script apart;
  apart.to_gpu({0, 0}, {0, 1000}, mib, 8);
  apart.to_host({0, 0}, {0, 1000}, mib, 10);
  apart.to_gpu({2000, 2000}, {2000, 3000}, mib, 9);
  EXPECT_NEAR(apart.replayed({.speeds = {.host = 10}}), 2000, exact);
}

TEST(Replay, ACollectiveWaitsForItsLastRank) {
  Script script;
  for (const int rank : {0, 1}) {
    script.rank = rank;
    const double computed = rank == 0 ? 210 : 1010;
    script.kernel({0, 10}, {10, computed});
    script.kernel({10, 20}, {computed, 1310}, 7, "ncclAllReduce");
  }
  EXPECT_NEAR(script.replayed(double_kernel), 500 + 300, exact);
  EXPECT_NEAR(script.replayed({.speeds = {.network = 3}}), 1000 + 100, exact);
  EXPECT_THAT(replay_trace(script.trace, double_link).not_scaled,
              Contains(HasSubstr("Exchanges between GPUs")));
}

TEST(Replay, ADelayWithNoCauseStaysFixedAndIsReported) {
  Script script;
  script.unlaunched({0, 100});
  script.unlaunched({400, 500});
  EXPECT_NEAR(script.replayed(double_kernel), 50 + 300 + 50, exact);
  EXPECT_NEAR(replay_trace(script.trace).fixed_delay_share, 0.6, 1e-9);
}

TEST(Replay, SurvivesOverlapsSkewAndInstants) {
  Script script;
  script.kernel({20, 30}, {10, 110});
  script.kernel({30, 40}, {100, 210});
  script.kernel({40, 50}, {120, 130});
  script.wait_for_gpu({50, 200});
  script.kernel({300, 300}, {300, 300});
  script.wait_for_stream({300, 300});
  script.kernel({300, 300}, {300, 400});
  EXPECT_NEAR(script.replayed(), 390, exact);
  // Two kernels of 100 of their own, the 90 from their end to the next launch, and the last.
  EXPECT_NEAR(script.replayed(double_kernel), 100 + 90 + 50, exact);
}

TEST(Replay, CopiesOnTheirOwnStreamRunOneBatchAhead) {
  Script script;
  for (int step = 0; step < 4; ++step) {
    script.to_gpu({0, 0}, {500.0 * step, 500.0 * step + 200}, mib);
    script.kernel({0, 0}, {500.0 * step + 200, 500.0 * step + 500});
  }
  Trace result;
  const Replay replay =
      replay_trace(script.trace, {.fixes = {FindingKind::copies_on_compute_stream}}, &result);
  EXPECT_NEAR(1e6 * replay.replayed_s, 200 + 4 * 300, exact);
  // The third copy, span 9, waits for the first kernel to free its buffer.
  EXPECT_EQ(result.start(9), 500'000);
  EXPECT_EQ(profile_trace(result).devices.at(0).overlap, 600'000);
}

TEST(Replay, AnotherGpuScalesEachKernelByItsLimit) {
  Script script("Tesla V100-SXM2-16GB");
  script.kernel({0, 0}, {0, 1002}, 7, "volta_sgemm_128x64_nn");
  script.kernel({0, 0}, {1002, 2004}, 7, "vectorized_elementwise_kernel");
  // Data sheets: 15.67 and 19.49 TFLOPS; 900 and 1555 GB/s. Two of each kernel's time are its floor.
  const Replay replay = replay_trace(script.trace, {.gpu = "a100-40gb-sxm"});
  EXPECT_NEAR(1e6 * replay.replayed_s, 4 + 1000 * 15.67 / 19.49 + 1000 * 900.0 / 1555, 0.01);
  EXPECT_NEAR(1e6 * replay.range_s.value_or(std::array{0.0, 0.0})[0], 4 + 2000 * 900.0 / 1555, 0.01);
  EXPECT_NEAR(script.replayed({.gpu = "v100-16gb-sxm"}), 2004, exact);
}

TEST(Replay, AnUnknownGpuIsNotGuessed) {
  Script script;
  script.kernel({0, 0}, {0, 1002}, 7, "elementwise");
  const Replay replay = replay_trace(script.trace, {.gpu = "a100-40gb-sxm"});
  EXPECT_EQ(replay.replayed_s, replay.measured_s);
  EXPECT_THAT(replay.not_scaled, Contains(HasSubstr("--recorded-on")));
  EXPECT_NEAR(script.replayed({.gpu = "a100-40gb-sxm", .recorded_on = "v100-16gb-sxm"}),
              2 + 1000 * 900.0 / 1555, 0.01);
}

TEST(Replay, AnotherSlotScalesPinnedCopies) {
  Script script("NVIDIA A100-SXM4-40GB");
  script.to_gpu({0, 0}, {0, 4000}, 100'000'000);
  EXPECT_NEAR(script.replayed({.pcie = "4.0 x16"}), 4000, exact);
  EXPECT_NEAR(script.replayed({.pcie = "4.0 x4"}), 16000, exact);
}

TEST(Replay, TheResultKeepsSpansNestedAndReplaysAsItself) {
  Script script;
  const SpanId step = script.range("step", {0, 1110});
  script.kernel({0, 10}, {10, 1010});
  script.wait_for_stream({10, 1010});
  const SpanId last = script.kernel({1100, 1110}, {1110, 1210});
  Trace result;
  replay_trace(script.trace, double_kernel, &result);
  EXPECT_EQ(result.end(step), 610'000);
  EXPECT_EQ(result.start(last), 610'000);
  EXPECT_NEAR(1e6 * replay_trace(result, {.speeds = {.kernel = 0.5}}).replayed_s, 1200, exact);
}

/// Calls and work at random times, which mostly break CUDA's rules.
Script scrambled(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  const auto some_time = [&](double near) {
    const double start = near + 10 * below(30);
    return During{start, start + 10 * below(3) * below(20)};
  };
  Script script("NVIDIA A100-SXM4-40GB");
  script.names_waits = seed % 2 == 0;
  for (int index = 0; index < 80; ++index) {
    script.thread = below(2);
    script.device = below(2);
    const During call = some_time(30 * index);
    const During work = some_time(30 * index);
    const int stream = below(3);
    const auto pages = static_cast<HostPages>(below(3));
    const Bytes bytes = Bytes{1} << below(24);
    switch (below(9)) {
      case 0: script.to_gpu(call, work, bytes, stream, pages); break;
      case 1: script.to_host(call, work, bytes, stream, pages); break;
      case 2: script.wait_for_stream(call, stream); break;
      case 3: script.wait_for_gpu(call); break;
      case 4: script.order(call.start, stream, below(4)); break;
      case 5: script.unlaunched(work, stream, "ncclAllReduce"); break;
      case 6: script.range("data_load", call); break;
      default: script.kernel(call, work, stream);
    }
  }
  return script;
}

TEST(Replay, ScrambledTracesReplayNearlyAsRecordedAndTakeEveryChange) {
  WhatIf all{.speeds = {2, 2, 2, 2, 2}, .gpu = "h100-80gb-sxm"};
  for (int kind = 0; kind < 8; ++kind) all.fixes.push_back(static_cast<FindingKind>(kind));
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Script script = scrambled(seed);
    Trace result;
    const Replay replay = replay_trace(script.trace, all, &result);
    EXPECT_NEAR(replay.unchanged_s, replay.measured_s, 0.05 * replay.measured_s) << seed;
    EXPECT_NEAR(to_seconds(profile_trace(result).span), replay.replayed_s, 0.1 * replay.measured_s) << seed;
  }
}

TEST(Replay, AWaitForTheGpuFindsItsWorkAmongManyStreams) {
  // Each of 600 turns is 10 of launching, and a kernel of 80 on a new stream. Then 40, so a turn takes 50.
  Script script;
  for (int turn = 0; turn < 600; ++turn) {
    const double start = 90.0 * turn;
    script.kernel({start, start + 10}, {start + 10, start + 90}, turn);
    script.wait_for_gpu({start + 10, start + 90});
  }
  const Replay replay = replay_trace(script.trace, double_kernel);
  EXPECT_NEAR(1e6 * replay.replayed_s, 600 * 50 - 10, exact);
  EXPECT_EQ(replay.inferred_share, 0);
}

TEST(Replay, NamesTheNewCardInItsTrace) {
  Script script("NVIDIA A100-SXM4-40GB");
  script.trace.info().device = "NVIDIA A100-SXM4-40GB";
  script.kernel({0, 10}, {10, 90});
  Trace result;
  replay_trace(script.trace, {.gpu = "h100-80gb-sxm"}, &result);
  EXPECT_THAT(result.info().device, ::testing::ContainsRegex("[hH]100"));
}

TEST(Replay, RefusesImpossibleChanges) {
  WhatIf what_if;
  for (const char* value : {"0", "-2", "fast", "nan", "inf", "", "2 3"}) {
    EXPECT_THAT(error_of([&] { set_speed(what_if, {"link", value}); }), HasSubstr("is not a speed"));
  }
  EXPECT_THAT(error_of([&] { set_speed(what_if, {"ram", "2"}); }), HasSubstr("link, kernel, host"));
  EXPECT_THAT(error_of([&] {
                set_hardware(what_if, {"machine.ram", "1TB"});
              }),
              HasSubstr("machine.gpu or machine.pcie"));
  EXPECT_THAT(error_of([&] {
                set_hardware(what_if, {"machine.gpu", "rtx-4091"});
              }),
              HasSubstr("unknown GPU"));
}

}  // namespace
}  // namespace spillcast
