#include <sys/stat.h>

#include <atomic>
#include <thread>

#include "kernels/cpu/cores.hpp"
#include "kernels/cpu/processor.hpp"
#include "kernels/cpu/thread_pool.hpp"
#include "tests/kernels/cpu/fixtures.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::kernels::cpu {
namespace {

TEST(ThreadPool, RunsEveryTaskOnceWhetherWorkersSpinOrSleep) {
  ThreadPool pool(4);
  for (int round = 0; round < 500; ++round) {
    if (round % 50 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    std::vector<int> calls(round % 17);
    pool.for_each(std::ssize(calls), [&](Count task, int) { ++calls[task]; });
    ASSERT_THAT(calls, testing::Each(1));
  }
}

TEST(ThreadPool, WakesASleepingWorkerAndThenTheCaller) {
  ThreadPool pool(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::atomic<int> begun = 0;
  int done[2] = {};
  pool.for_each(2, [&](Count, int thread) {
    ++begun;
    while (begun < 2) std::this_thread::yield();
    if (thread == 1) std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ++done[thread];
  });
  EXPECT_THAT(done, testing::ElementsAre(1, 1));
}

TEST(ThreadPool, BeginsNoTaskAfterCancel) {
  for (const int threads : {1, 3}) {
    ThreadPool pool(threads);
    std::atomic<int> calls = 0;
    pool.for_each(1000, [&](Count, int) {
      pool.cancel();
      ++calls;
    });
    EXPECT_THAT(calls, testing::AllOf(testing::Ge(1), testing::Le(threads)));
  }
}

TEST(Processor, ReportsCancellation) {
  const TestMatrix x(2, 3);
  TestMatrix y(2, 3);
  Processor processor(2);
  processor.cancel();
  EXPECT_EQ(error_of(
                [&] {
                  processor.run(Add{x.in(), x.in(), y.out()});
                },
                ErrorKind::cancelled),
            "cancelled");
}

template <class Arguments>
void expect_same_bits_on_any_threads(Arguments kernel, Count rows, Count columns) {
  TestMatrix alone(rows, columns);
  kernel.y = alone.out();
  Processor(1).run(kernel);
  for (const int threads : {2, 5}) {
    TestMatrix shared(rows, columns);
    kernel.y = shared.out();
    Processor(threads).run(kernel);
    EXPECT_TRUE(shared.same_bits(alone)) << rows << " rows on " << threads << " threads";
  }
}

TEST(Processor, MultipliesAlikeOnAnyNumberOfThreads) {
  const TestWeights weight(205 * 267, Precision::fp16);
  for (const Count rows : {1, 5, 35}) {
    const TestMatrix x(rows, 267);
    for (const bool transposed : {false, true}) {
      expect_same_bits_on_any_threads(Matmul{x.in(), weight.weights(), {}, transposed}, rows, 205);
    }
  }
}

TEST(Processor, AttendsAlikeOnAnyNumberOfThreads) {
  constexpr Count width = 13;
  TestWeights cache(120 * 2 * width, Precision::fp16);
  for (const Count tokens : {1, 75}) {
    const TestMatrix q(tokens, 7 * width);
    const TestMatrix k(tokens, width);
    expect_same_bits_on_any_threads(
        Attention{q.in(), k.in(), k.in(), cache.data(), Precision::fp16, 120, 30, tokens, width}, tokens,
        7 * width);
  }
}

TEST(Cores, TheTightestQuotaOfAnyAncestorCounts) {
  const TemporaryFolder mount;
  const std::string membership = mount.write("membership", "0::/outer/inner\n");
  EXPECT_EQ(cgroup_quota(membership, mount.path()), std::nullopt);
  for (const char* folder : {"outer", "outer/inner"}) ASSERT_EQ(mkdir(mount.path(folder).c_str(), 0700), 0);
  mount.write("cpu.max", "max 100000\n");
  mount.write("outer/cpu.max", "150000 100000\n");
  mount.write("outer/inner/cpu.max", "400000 100000\n");
  EXPECT_EQ(cgroup_quota(membership, mount.path()), 1.5);
}

TEST(Cores, ReadsVersion1Quotas) {
  const TemporaryFolder mount;
  const std::string membership = mount.write("membership", "5:cpuset:/\n4:cpu,cpuacct:/not/mounted\n");
  ASSERT_EQ(mkdir(mount.path("cpu").c_str(), 0700), 0);
  mount.write("cpu/cpu.cfs_period_us", "50000\n");
  mount.write("cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_quota(membership, mount.path()), std::nullopt);
  mount.write("cpu/cpu.cfs_quota_us", "150000\n");
  EXPECT_EQ(cgroup_quota(membership, mount.path()), 3);
}

TEST(Cores, FollowsTheAffinityMask) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(available_cores(), 1);
  }).join();
}

}  // namespace
}  // namespace spillcast::kernels::cpu
