#include <gmock/gmock.h>

#include "tests/profiler/replay/script.hpp"

// Each finding has a trace in which it fires, and a twin that differs in one thing. Times are microseconds.

namespace spillcast {
namespace {

constexpr const char* a100 = "NVIDIA A100-SXM4-40GB";
/// PCIe 4.0 x16, in bytes a microsecond: 16 lanes of 16 GT/s, less line coding and packet headers.
constexpr double link_rate = 16 * 16e3 / 8 * 128 / 130 * 128 / 152;

/// In microseconds, or 0 where there is no such finding.
double saving(const Script& script, FindingKind kind) {
  for (const Finding& finding : profile_trace(script.trace).findings) {
    if (finding.kind == kind) return 1e6 * finding.saving_s;
  }
  return 0;
}

TEST(Findings, PageableCopies) {
  const auto with = [](HostPages pages) {
    Script script(a100);
    script.to_gpu({0, 5000}, {0, 5000}, 50'000'000, 7, pages, "cudaMemcpy");
    script.kernel({5000, 5010}, {5010, 6010});
    return saving(script, FindingKind::pageable_copies);
  };
  EXPECT_NEAR(with(HostPages::pageable), 5000 - 50e6 / link_rate, 0.01);
  EXPECT_EQ(with(HostPages::pinned), 0);
}

Script pipeline(bool second_stream) {
  Script script(a100);
  for (int step = 0; step < 5; ++step) {
    const double now = 20.0 * step;
    const double copied = second_stream ? 400.0 * (step + 1) : 1400.0 * step + 400;
    const double computed = second_stream ? 1400 + 1000.0 * step : copied + 1000;
    script.to_gpu({now, now}, {copied - 400, copied}, 10'000'000, second_stream ? 9 : 7);
    if (second_stream) script.order(now + 5, 9, 7);
    script.kernel({now + 10, now + 15}, {computed - 1000, computed});
  }
  script.wait_for_gpu({100, second_stream ? 5405.0 : 7005.0});
  return script;
}

TEST(Findings, CopiesOnTheComputeStream) {
  EXPECT_NEAR(saving(pipeline(false), FindingKind::copies_on_compute_stream), 4 * 400, 0.01);
}

TEST(Findings, ACleanTraceHasNone) {
  EXPECT_THAT(profile_trace(pipeline(true).trace).findings, ::testing::IsEmpty());
}

TEST(Findings, ManySmallCopies) {
  const auto with = [](Bytes bytes) {
    Script script(a100);
    for (int index = 0; index < 100; ++index)
      script.to_gpu({20.0 * index - 5, 20.0 * index}, {20.0 * index, 20.0 * index + 10}, bytes);
    return saving(script, FindingKind::small_copies);
  };
  // From 1990 to the first copy and the others' bytes.
  EXPECT_NEAR(with(1024), 1990 - 10 - 99 * 1024 / link_rate, 0.01);
  EXPECT_EQ(with(250'000), 0);
}

TEST(Findings, NeedlessSynchronization) {
  const auto with = [](Bytes read) {
    Script script(a100);
    for (int step = 0; step < 5; ++step) {
      const double now = 1400.0 * step;
      script.kernel({now, now + 10}, {now + 10, now + 1000});
      if (read > 0) script.to_host({now + 10, now + 20}, {now + 1000, now + 1010}, read);
      script.wait_for_stream({now + 20, now + 1010});
    }
    return saving(script, FindingKind::needless_synchronization);
  };
  // The kernels close up.
  EXPECT_NEAR(with(0), 4 * (1400 - 990), 0.01);
  EXPECT_NEAR(with(4), 4 * (1400 - 1000), 0.01);
  EXPECT_EQ(with(100'000), 0);
}

TEST(Findings, AWaitThatOrdersTwoStreamsStillDoesOnceRemoved) {
  Script script(a100);
  for (int step = 0; step < 5; ++step) {
    const double now = 1100.0 * step;
    script.kernel({now, now + 10}, {now + 10, now + 1010}, 7 + step);
    script.wait_for_stream({now + 10, now + 1010}, 7 + step);
  }
  EXPECT_NEAR(saving(script, FindingKind::needless_synchronization), 4 * 100, 0.01);
}

TEST(Findings, ALaunchBoundHost) {
  const auto with = [](double kernel) {
    Script script(a100);
    const double period = std::max(20.0, kernel);
    for (int index = 0; index < 100; ++index)
      script.kernel({20.0 * index - 8, 20.0 * index}, {period * index, period * index + kernel});
    return saving(script, FindingKind::launch_bound);
  };
  EXPECT_NEAR(with(5), 99 * 15, 0.01);
  EXPECT_EQ(with(25), 0);
}

Script training(double load, double kernel, const char* range) {
  Script script(a100);
  double free_at = 0;
  for (int step = 0; step < 4; ++step) {
    const double loaded = (load + 20) * step + load;
    if (range != nullptr) script.range(range, {loaded - load, loaded});
    const double start = std::max(loaded + 10, free_at);
    script.to_gpu({loaded, loaded + 10}, {start, start + 10}, 250'000);
    free_at = start + 10 + kernel;
    script.kernel({loaded + 10, loaded + 20}, {start + 10, free_at});
  }
  return script;
}

TEST(Findings, AStarvedInputPipeline) {
  constexpr const char* loader = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__";
  for (const char* range : {loader, static_cast<const char*>(nullptr)}) {
    // Steps of 5020 become the GPU's 2010.
    EXPECT_NEAR(saving(training(5000, 2000, range), FindingKind::starved_input), 3 * (5020 - 2010), 0.01);
    EXPECT_EQ(saving(training(5000, 6000, range), FindingKind::starved_input), 0);
  }
}

TEST(Findings, APythonFilesPathIsNoWaitForInput) {
  const auto evidence = [](const char* frame) {
    const TraceProfile profile = profile_trace(training(5000, 2000, frame).trace);
    return profile.findings.at(0).evidence;
  };
  EXPECT_THAT(evidence("train.py(7): get_batch"), testing::HasSubstr("waits for a batch"));
  EXPECT_THAT(evidence("dataloading/train.py(7): augment"), testing::HasSubstr("does not show what it did"));
}

TEST(Findings, APageFaultStorm) {
  const auto with = [](Bytes bytes) {
    Script script(a100);
    script.kernel({0, 10}, {10, 5010});
    for (int index = 0; index < 100; ++index)
      script.migration({100 + 40.0 * index, 140 + 40.0 * index}, bytes);
    return saving(script, FindingKind::page_fault_storm);
  };
  EXPECT_NEAR(with(4096), 4000 - 100 * 4096 / link_rate, 0.01);
  // The same time, but at the link's rate.
  EXPECT_EQ(with(mib), 0);
}

TEST(Findings, ALinkBelowItsRatedSpeed) {
  const auto on = [](const char* gpu) {
    Script script(gpu);
    script.to_gpu({0, 10}, {10, 10010}, 120'000'000);
    script.kernel({10, 20}, {10010, 11010});
    return saving(script, FindingKind::slow_link);
  };
  EXPECT_NEAR(on(a100), 10000 - 120e6 / link_rate, 0.01);
  // 12 GB/s is all that PCIe 3.0 has.
  EXPECT_EQ(on("Tesla V100-SXM2-16GB"), 0);
}

TEST(Findings, AreRankedByTheSavingThatReplayGives) {
  Script script(a100);
  for (int step = 0; step < 4; ++step) {
    const double now = 10'000.0 * step;
    script.range("data_load", {now, now + 6000});
    script.to_gpu({now + 6000, now + 9000}, {now + 6000, now + 9000}, 30'000'000, 7, HostPages::pageable);
    script.kernel({now + 9000, now + 9010}, {now + 9010, now + 9510});
  }
  const std::vector<Finding> findings = profile_trace(script.trace).findings;
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].kind, FindingKind::starved_input);
  EXPECT_EQ(findings[1].kind, FindingKind::pageable_copies);
  for (const Finding& finding : findings) {
    EXPECT_NEAR(script.replayed({.fixes = {finding.kind}}), 33'510 - 1e6 * finding.saving_s, 0.01);
  }
}

}  // namespace
}  // namespace spillcast
