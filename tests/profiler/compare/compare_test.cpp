#include "api/compare.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/support/pipeline_trace.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

// With two buffers, ten layers take 10 * max(read, compute) + min(read, compute). With one, 10 * (read +
// compute).

Comparison compare_pipelines(const Pipeline& predicted, const Pipeline& measured) {
  return compare(trace_of(predicted), trace_of(measured));
}

/// Each with its milliseconds.
std::vector<std::string> causes_of(const Comparison& comparison) {
  std::vector<std::string> causes;
  causes.reserve(comparison.causes.size());
  for (const Cause& cause : comparison.causes)
    causes.push_back(fmt::format("{}: {:+g}", cause.description, 1e3 * cause.seconds));
  return causes;
}

TEST(Compare, FindsNothingBetweenEqualTraces) {
  const Comparison comparison = compare_pipelines({3, 2}, {3, 2});
  EXPECT_EQ(comparison.total_error, 0);
  EXPECT_EQ(comparison.steps_matched, 20);
  EXPECT_EQ(comparison.steps_unmatched(), 0);
  EXPECT_TRUE(comparison.causes.empty());
  EXPECT_TRUE(compare(Trace{}, Trace{}).causes.empty());
}

TEST(Compare, BlamesSlowReadsAndOnlyTheComputeThatShowed) {
  // 21 ms against 32: every read adds 1, and of the computes only the last does.
  const Comparison comparison = compare_pipelines({2, 1}, {3, 2});
  EXPECT_DOUBLE_EQ(comparison.total_error, 11.0 / 32);
  EXPECT_DOUBLE_EQ(comparison.predicted.summary.overlap, 9.0 / 20);
  EXPECT_DOUBLE_EQ(comparison.measured.summary.overlap, 18.0 / 30);
  ASSERT_THAT(causes_of(comparison), ElementsAre("reads ran at 2.00 GB/s, not 3.00 GB/s: +10",
                                                 "matmul in decode took 2.00 times as long: +1"));
  EXPECT_EQ(comparison.causes[1].measured_span, 19);
  EXPECT_EQ(comparison.causes[1].time, 30 * millisecond);
  ASSERT_EQ(comparison.build_up.size(), 12U);
  EXPECT_EQ(comparison.build_up[4], (ErrorPoint{12 * millisecond, 4 * millisecond}));
  EXPECT_EQ(comparison.build_up.back(), (ErrorPoint{32 * millisecond, 11 * millisecond}));
}

TEST(Compare, SlowReadsThatStayHiddenExplainNothing) {
  // 102 against 133: only the first read shows.
  EXPECT_THAT(causes_of(compare_pipelines({2, 10}, {3, 13})),
              ElementsAre("matmul in decode took 1.30 times as long: +30",
                          "reads ran at 2.00 GB/s, not 3.00 GB/s: +1"));
}

TEST(Compare, ReadsThatComeOutOfHidingExplainOnlyWhatShowed) {
  // 52 against 65, though the reads took 40 more in all. Compute did not change, so it is no cause.
  EXPECT_THAT(causes_of(compare_pipelines({2, 5}, {6, 5})),
              ElementsAre("reads ran at 1.00 GB/s, not 3.00 GB/s: +13"));
  EXPECT_THAT(causes_of(compare_pipelines({6, 5}, {2, 5})),
              ElementsAre("reads ran at 3.00 GB/s, not 1.00 GB/s: -13"));
}

TEST(Compare, TellsMoreBytesFromALowerRate) {
  // Twice the bytes would take 4 at the predicted 3 GB/s, and took 6.
  EXPECT_THAT(causes_of(compare_pipelines({2, 1}, {.read = 6, .compute = 1, .bytes = 12'000'000})),
              UnorderedElementsAre("reads ran at 2.00 GB/s, not 3.00 GB/s: +20",
                                   "reads moved 11.4 MiB each, not 5.72 MiB: +20"));
}

TEST(Compare, ShowsErrorsThatCancel) {
  // Both take 51. Ten of the eleven steps on the path have a gap.
  const Comparison comparison = compare_pipelines({1, 5}, {.read = 1, .compute = 4, .gap = 1});
  EXPECT_EQ(comparison.total_error, 0);
  EXPECT_THAT(causes_of(comparison),
              UnorderedElementsAre("matmul in decode took 0.800 times as long: -10",
                                   "gaps between steps averaged 909 us, not 0 s: +10"));
}

TEST(Compare, BlamesTheLossOfPrefetchingOnWaits) {
  // 32 against 50, with the same durations.
  EXPECT_THAT(causes_of(compare_pipelines({3, 2, 2}, {3, 2, 1})),
              ElementsAre("reads waited for other work, and did not overlap it: +18"));
  EXPECT_THAT(causes_of(compare_pipelines({3, 2, 1}, {3, 2, 2})),
              ElementsAre("reads overlapped other work, and did not wait for it: -18"));
}

TEST(Compare, ChargesUnmatchedWorkForWhatItAdds) {
  // Resident weights take 20, and streamed ones 32.
  const Comparison comparison = compare_pipelines({0, 2}, {3, 2});
  EXPECT_EQ(comparison.steps_matched, 10);
  EXPECT_EQ(comparison.measured.steps_unmatched, 10);
  EXPECT_EQ(comparison.predicted.twins[4], 9);
  EXPECT_EQ(comparison.measured.twins[9], 4);
  EXPECT_EQ(comparison.measured.twins[8], no_span);
  EXPECT_THAT(causes_of(comparison), ElementsAre("reads ran in the second trace only: +12"));
  EXPECT_THAT(causes_of(compare_pipelines({3, 2}, {0, 2})),
              ElementsAre("reads ran in the first trace only: -12"));
}

TEST(Compare, SaysWhenWorkMoved) {
  Trace measured = trace_of({.compute = 8});
  measured.lane(0) = {"CPU", "Host", LaneKind::cpu_compute};
  EXPECT_THAT(causes_of(compare(trace_of({.compute = 2}), measured)),
              ElementsAre("matmul ran on CPU, not Compute, and took 4.00 times as long: +60"));
}

TEST(Compare, StopsWhereATruncatedTraceDoes) {
  // Four layers take 9 and 13.
  Trace measured = trace_of({.read = 3, .compute = 1, .layers = 4});
  measured.info().truncated = true;
  const Comparison comparison = compare(trace_of({2, 1}), measured);
  EXPECT_DOUBLE_EQ(comparison.total_error, 4.0 / 13);
  EXPECT_EQ(comparison.predicted.steps_unmatched, 12);
  EXPECT_THAT(comparison.notes, ElementsAre(HasSubstr("stops early")));
}

TEST(Compare, MatchesByNameAndOrderWithoutIds) {
  const auto calls = [](Nanoseconds start, Nanoseconds second_duration) {
    Trace trace;
    const LaneId lane = trace.add_lane({"thread"});
    trace.add_span({start + millisecond, second_duration, lane, "f"});
    trace.add_span({start, millisecond, lane, "f"});
    return trace;
  };
  const Comparison comparison = compare(calls(0, millisecond), calls(777, 4 * millisecond));
  EXPECT_THAT(comparison.measured.twins, ElementsAre(0, 1));
  EXPECT_THAT(causes_of(comparison), ElementsAre("f took 2.50 times as long: +3"));
}

/// No schedule is like it: spans overlap, flows form cycles, and ids repeat or are missing.
Trace random_trace(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Trace trace;
  for (int lane = 0; lane < 4; ++lane)
    trace.add_lane({std::to_string(lane), "", static_cast<LaneKind>(below(8))});
  for (int span = 0; span < 40; ++span) {
    trace.add_span({below(100) * millisecond, below(6) * millisecond, below(4), "span", Role::other, below(3),
                    0, "",
                    below(8) > 0 ? std::optional(TraceStep{"decode", 0, below(30), "op"}) : std::nullopt});
  }
  for (int flow = 0; flow < 40; ++flow) trace.add_flow(below(40), below(40));
  return trace;
}

TEST(Compare, CausesAlwaysAddUpToTheDifference) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Trace predicted = random_trace(random);
    const Comparison comparison = compare(predicted, random_trace(random));
    double sum = 0;
    for (const Cause& cause : comparison.causes) sum += cause.seconds;
    ASSERT_NEAR(sum, to_seconds(comparison.difference()), 1e-8) << "trial " << trial;
  }
}

}  // namespace
}  // namespace spillcast
