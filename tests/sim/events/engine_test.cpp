#include <gtest/gtest.h>

#include <stdexcept>

#include "sim/events/activities.hpp"

namespace spillcast {
namespace {

class Engine : public ::testing::Test {
 protected:
  ActivityId add(const Activity& activity, const std::vector<Demand>& demands = {},
                 const std::vector<ActivityId>& after = {}) {
    return graph.add(activity, demands, after);
  }

  void expect_ends(const std::vector<double>& expected) const {
    const std::vector<ActivityTime> times = run_activities(graph);
    ASSERT_EQ(times.size(), expected.size());
    for (std::size_t id = 0; id < times.size(); ++id) {
      EXPECT_NEAR(times[id].end, expected[id], 1e-12 * expected[id]) << "activity " << id;
    }
  }

  /// Ten layers, each copied and then computed, through `buffers` buffers.
  double pipeline_time(double copy_time, double compute_time, int buffers) {
    graph = {};
    const ResourceId link = graph.add_resource(1);
    std::vector<ActivityId> computes(buffers, no_activity);
    ActivityId copy = no_activity;
    for (int layer = 0; layer < 10; ++layer) {
      copy = add({.amount = copy_time}, {{link}}, {copy, computes[layer]});
      computes.push_back(add({.latency = compute_time}, {}, {copy, computes.back()}));
    }
    return run_activities(graph).back().end;
  }

  ActivityGraph graph;
};

TEST_F(Engine, RunsNothing) {
  expect_ends({});
}

TEST_F(Engine, OverlapsAPipelineOnlyWithASecondBuffer) {
  EXPECT_EQ(pipeline_time(3, 2, 1), 50);  // 10 * (3 + 2)
  EXPECT_EQ(pipeline_time(3, 2, 2), 32);  // 10 copies, then the last compute
  EXPECT_EQ(pipeline_time(2, 5, 2), 52);  // the first copy, then 10 computes
}

TEST_F(Engine, SpeedsUpTheSurvivor) {
  // Both run at 5 until the first ends at 2; the second has 20 left, at 10.
  const ResourceId link = graph.add_resource(10);
  add({.amount = 10}, {{link}});
  add({.amount = 30}, {{link}});
  expect_ends({2, 4});
}

TEST_F(Engine, UsesNothingDuringLatency) {
  // The first does 10 alone in 1 s; then both run at 5 for 1 s; then its last 5 take 0.5 s.
  const ResourceId link = graph.add_resource(10);
  add({.amount = 20}, {{link}});
  add({.latency = 1, .amount = 5}, {{link}});
  expect_ends({2.5, 2});
}

TEST_F(Engine, GivesEqualRatesWhateverTheWeights) {
  // r + 2r = 12, so r = 4 until 1 s; then the second does its other 6 at 12 / 2.
  const ResourceId ram = graph.add_resource(12);
  add({.amount = 4}, {{ram, 1}});
  add({.amount = 10}, {{ram, 2}});
  expect_ends({1, 2});
}

TEST_F(Engine, HandsOnWhatABoundLeaves) {
  // The bounded one takes 2 of 10, and the others 4 each.
  const ResourceId link = graph.add_resource(10);
  add({.amount = 6, .max_rate = 2}, {{link}});
  add({.amount = 8}, {{link}});
  add({.amount = 8}, {{link}});
  expect_ends({3, 2, 2});
}

TEST_F(Engine, PassesAChangeAlongAChainOfResources) {
  // Until 1 s, a and b get 2 each of the disk, so c gets 10 - 2 = 8 of the RAM. Once a ends, b gets 4 and c
  // 6, until b ends at 2 s. Then c does its last 24 - 8 - 6 = 10 alone.
  const ResourceId disk = graph.add_resource(4);
  const ResourceId ram = graph.add_resource(10);
  add({.amount = 2}, {{disk}});
  add({.amount = 6}, {{disk}, {ram}});
  add({.amount = 24}, {{ram}});
  expect_ends({1, 2, 3});
}

TEST_F(Engine, AddsUpTwoDemandsOnOneResource) {
  const ResourceId ram = graph.add_resource(12);
  add({.amount = 8}, {{ram, 1}, {ram, 2}});
  expect_ends({2});
}

TEST_F(Engine, KeepsPrecisionAcrossVeryUnequalWeights) {
  // The heavy one is bounded, and takes 1e12 * 1e-12 = 1 of 2. The light one gets 1 / 0.001.
  const ResourceId ram = graph.add_resource(2);
  add({.amount = 1e-11, .max_rate = 1e-12}, {{ram, 1e12}});
  add({.amount = 1000}, {{ram, 0.001}});
  expect_ends({10, 1});
}

TEST_F(Engine, TimesWorkThatNothingLimits) {
  const ResourceId link = graph.add_resource(1);
  const ResourceId endless = graph.add_resource(std::numeric_limits<double>::infinity());
  add({.latency = 1, .amount = 6, .max_rate = 3});
  add({.latency = 1, .amount = 6});
  add({.latency = 1, .amount = 6}, {{link, 0}});
  add({.latency = 1, .amount = 6}, {{endless}});
  add({}, {{link}}, {0});
  expect_ends({3, 1, 1, 1, 3});
}

TEST_F(Engine, NamesThePredecessorThatEndedLast) {
  const ActivityId slow = add({.latency = 2});
  const ActivityId fast = add({.latency = 1});
  const ActivityId also_slow = add({.latency = 2});
  const ActivityId plain = add({.latency = 1}, {}, {slow, no_activity, fast});
  const ActivityId tied = add({}, {}, {also_slow, slow});
  const std::vector<ActivityTime> times = run_activities(graph);
  EXPECT_EQ(times[slow].gate, no_activity);
  EXPECT_EQ(times[plain].gate, slow);
  EXPECT_EQ(times[plain].start, 2);
  EXPECT_EQ(times[tied].gate, also_slow);
}

TEST_F(Engine, RefusesWorkThatCouldNeverEnd) {
  EXPECT_THROW(graph.add_resource(0), std::invalid_argument);
  EXPECT_THROW(add({.amount = 1, .max_rate = 0}), std::invalid_argument);
  EXPECT_THROW(add({.latency = -1}), std::invalid_argument);
  EXPECT_THROW(add({}, {{7}}), std::invalid_argument);
  EXPECT_THROW(add({}, {}, {0}), std::invalid_argument);
}

}  // namespace
}  // namespace spillcast
