#include <gtest/gtest.h>

#include <atomic>

#include "base/error.hpp"
#include "sim/forecast/figures.hpp"
#include "sim/forecast/scale_rate.hpp"
#include "sim/planner/advice.hpp"
#include "sim/planner/trial.hpp"
#include "tests/sim/planner/problems.hpp"

namespace spillcast::planner {
namespace {

class Searching : public testing::Test {
 protected:
  /// With this many tokens written. Each takes time, so fewer are always cheaper.
  Situation writing(std::int64_t tokens) const {
    Situation situation = base_;
    situation.scenario.job.output = tokens;
    return situation;
  }

 private:
  ModelShelf models_;
  Situation base_ = problem_from("model.name=gpt2 model.layers=1 machine.gpu=t4 job.prompt=0", models_);
};

TEST_F(Searching, ClimbsToTheLowestPointOfAValley) {
  const Kind valley{"valley", {{100}, {50}}, [&](const Point& point) {
                      return writing(1 + std::abs(point[0] - 37) + std::abs(point[1] - 20));
                    }};
  const Outcome outcome = search({{valley}});
  EXPECT_EQ(outcome.plans.at(0).point, (Point{37, 20}));
  EXPECT_LT(outcome.simulated, 500);
}

TEST_F(Searching, RaisesAFillingKnobToTheLastValueThatFitsEvenIfTheFirstDoesNot) {
  const Kind filling{.name = "filling",
                     .knobs = {{.values = 100, .fills = true}},
                     .situation = [&](const Point& point) { return writing(100 - point[0]); },
                     .fits = [](const Point& point) { return point[0] >= 20 && point[0] <= 61; }};
  EXPECT_EQ(search({{filling}}).plans.at(0).point, Point{61});
  for (const std::int64_t guess : {0, 19, 20, 60, 61, 62, 98, 99}) {
    const Point like{guess};
    EXPECT_EQ(try_point(filling, {0}, 0, &like).found.value().point, Point{61}) << guess;
  }
}

TEST(Bottlenecks, TheTurnIsNotFarPastWhereRamStopsBeingTheLimit) {
  ModelShelf models;
  const Situation decoding = problem_from(
      "model.name=llama-3.1-70b model.layers=2 machine.gpu=none job.prompt=0 job.output=2", models);
  const Found plan = search({{single_plan("own", decoding)}}).plans.at(0);
  const Turn turn = turn_of_bottleneck(plan).value();
  ASSERT_EQ(turn.from, Resource::ram);
  EXPECT_EQ(bottleneck_of(turn.pace.account), Resource::cpu_compute);
  Machine slower = decoding.machine();
  scale_rate(slower, Resource::ram, turn.factor / 1.5);
  EXPECT_EQ(bottleneck_of(pace_on(slower, plan).account), Resource::ram);
}

TEST_F(Searching, SimulatesNoPointWhoseBoundLoses) {
  std::atomic<int> built = 0;
  const Kind bounded{.name = "bounded",
                     .knobs = {{1000}},
                     .situation = [&](const Point& /*point*/) { return writing(++built); },
                     .bound = [](const Point& point) { return point[0] == 700 ? 1e-9 : 60.0; }};
  const Outcome outcome = search({{bounded}});
  EXPECT_EQ(outcome.plans.at(0).point, Point{700});
  EXPECT_EQ(outcome.considered, 1000);
  EXPECT_EQ(built, 1);
}

TEST_F(Searching, TakesBadInputAsAPointThatDoesNotFit) {
  const Kind refusing{
      "refusing", {{5}}, [](const Point& /*point*/) -> Situation { throw bad_input("", "no", ""); }};
  const Outcome outcome = search({{refusing}});
  EXPECT_TRUE(outcome.plans.empty());
  EXPECT_EQ(outcome.simulated, 5);
}

TEST_F(Searching, StopsWhenAskedTo) {
  int calls = 0;
  const Kind slope{"slope", {{100}}, [&](const Point& point) { return writing(100 - point[0]); }};
  try {
    search({{slope}}, {.progress = [&](double /*done*/) { return ++calls < 3; }});
    FAIL() << "it ran to its end";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::cancelled);
  }
  EXPECT_EQ(calls, 3);
}

}  // namespace
}  // namespace spillcast::planner
