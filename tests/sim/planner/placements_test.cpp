#include <gtest/gtest.h>

#include <cmath>

#include "sim/planner/plan_bound.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/sim/planner/problems.hpp"

namespace spillcast::planner {
namespace {

const Aims no_margin{.margin = 0};
const Effort only_the_best{.alternatives = false, .all_cores = false, .steps = 30'000};

class SeededProblem : public testing::TestWithParam<std::uint32_t> {
 protected:
  double best_cost(const std::string& changes) {
    const Outcome outcome =
        find_plans(problem_from(settings + changes, models), no_margin, models, only_the_best);
    return outcome.plans.empty() ? HUGE_VAL : outcome.plans.front().cost;
  }

  ModelShelf models;
  std::string settings = seeded_problem(GetParam(), models);
  Situation situation = problem_from(settings, models);
};

TEST_P(SeededProblem, TheBestPlanIsSoundAndWithinOnePercentOfExhaustiveSearch) {
  SCOPED_TRACE(settings);
  const PlanBound bound(situation);
  double least = HUGE_VAL;
  std::string winner;
  double worst_bound = 0;
  std::string worst_bounded;
  for_each_plan(situation, [&](const Situation& trial) {
    const Forecast result = forecast(trial);
    if (!result.fits) return;
    const double ratio = bound.seconds(trial.scenario.plan, result.schedule.batch) / result.total().seconds;
    if (ratio > worst_bound) worst_bounded = to_flags(trial.scenario);
    worst_bound = std::max(worst_bound, ratio);
    if (cost_of(trial, result) < least) winner = to_flags(trial.scenario);
    least = std::min(least, cost_of(trial, result));
  });
  // On the wide grid, the bound is known to be too high for a few plans: see docs/planning.md.
  if (!uses_wide_grid()) {
    EXPECT_LE(worst_bound, 1.01) << worst_bounded;
  }

  const Outcome outcome =
      find_plans(situation, no_margin, models,
                 {.all_cores = false, .steps = Effort{}.steps / (uses_wide_grid() ? 1 : 2)});
  ASSERT_FALSE(outcome.plans.empty()) << winner;
  EXPECT_LE(outcome.plans.front().cost, 1.01 * least) << winner << "\n"
                                                      << to_flags(outcome.plans.front().situation.scenario);
  for (const Found& plan : outcome.plans) {
    EXPECT_EQ(verify(plan.forecast.schedule), std::nullopt);
    const Situation again = situation_of(read_scenario("", to_settings(plan.situation.scenario)), models);
    EXPECT_EQ(cost_of(again, forecast(again)), plan.cost);
  }
}

INSTANTIATE_TEST_SUITE_P(, SeededProblem, testing::Range(0U, 32U));

class UpgradedProblem : public SeededProblem {};

TEST_P(UpgradedProblem, IsNeverSlower) {
  SCOPED_TRACE(settings);
  const double before = best_cost("");
  const auto larger = [](Bytes bytes) { return std::to_string(bytes * 5 / 4 / mib) + "MiB"; };
  std::vector<std::string> upgrades{"machine.disk_read=14GB/s", "machine.cpu_cores=64"};
  if (const std::optional<Bytes> budget = situation.scenario.machine.budget) {
    upgrades.push_back("machine.budget=" + larger(*budget));
  } else {
    upgrades.push_back("machine.ram=" + larger(situation.machine().ram.total));
    upgrades.push_back("machine.gpu_memory=" + larger(situation.machine().gpus.front().memory.total));
    upgrades.emplace_back("machine.link_h2d=60GB/s machine.link_d2h=60GB/s");
  }
  for (const std::string& upgrade : upgrades) EXPECT_LE(best_cost(upgrade), 1.01 * before) << upgrade;
}

INSTANTIATE_TEST_SUITE_P(, UpgradedProblem, testing::Range(0U, 8U));

constexpr std::string_view spilling =
    "model.name=opt-6.7b model.layers=3 machine.gpu=t4 machine.gpu_memory=2GiB machine.ram=4GiB "
    "job.prompt=128 job.output=4 ";

TEST(Placements, ThroughputIsWithinOnePercentOfTheBestPlanOfAnyBatch) {
  ModelShelf models;
  const Situation situation = problem_from(spilling, models);
  const Found best =
      find_plans(situation, {.throughput = true, .margin = 0}, models, {.alternatives = false}).plans.at(0);
  for (const int batch : {1, 10, 40, 100, 300}) {
    const Situation fixed =
        problem_from(std::string(spilling) + "job.batch=" + std::to_string(batch), models);
    EXPECT_LE(best.cost, 1.01 * find_plans(fixed, no_margin, models, only_the_best).plans.at(0).cost)
        << batch;
  }
}

TEST(Placements, EveryPlanLeavesTheMarginAndKeepsTheKeptKeys) {
  ModelShelf models;
  const Situation situation =
      problem_from(std::string(spilling) + "plan.host_memory=pageable plan.weights=disk", models);
  const Outcome outcome =
      find_plans(situation, {.margin = 600 * mib, .kept = {"plan.host_memory"}}, models, {.steps = 30'000});
  ASSERT_GE(outcome.plans.size(), 2U);
  for (const Found& plan : outcome.plans) {
    EXPECT_EQ(plan.situation.scenario.plan.host_memory, HostMemory::pageable);
    EXPECT_LE(footprints(plan.forecast.schedule)[0].total() + 600 * mib,
              situation.machine().gpus[0].memory.usable());
  }
  // Reading every weight from the disk is the slowest way of all.
  EXPECT_EQ(outcome.plans.back().kind, "Your own plan");
}

TEST(Placements, TheAnswerIsTheSameOnOneCoreAsOnAll) {
  ModelShelf models;
  const Situation situation = problem_from(std::string(spilling) + "job.batch=8", models);
  const auto answer = [&](bool all_cores) {
    std::string text;
    for (const Found& plan :
         find_plans(situation, {}, models, {.all_cores = all_cores, .steps = 30'000}).plans)
      text += to_flags(plan.situation.scenario);
    return text;
  };
  EXPECT_NE(answer(true), "");
  EXPECT_EQ(answer(true), answer(false));
}

TEST(Placements, AnImageModelIsPlannedLikeAnyOther) {
  ModelShelf models;
  const Situation situation = problem_from(
      "model.name=resnet-18 machine.gpu=t4 machine.gpu_memory=1GiB job.kind=forward job.batch=256", models);
  // The first convolution alone writes 256 x 64 x 112 x 112 floats, which is 784 MiB.
  EXPECT_FALSE(forecast(situation).fits);
  const Found best = find_plans(situation, no_margin, models, only_the_best).plans.at(0);
  EXPECT_LT(best.forecast.schedule.batch.slice_size, 256);
  EXPECT_EQ(verify(best.forecast.schedule), std::nullopt);
}

}  // namespace
}  // namespace spillcast::planner
