#include "sim/planner/training_space.hpp"

#include <gmock/gmock.h>

#include "sim/schedule/verify.hpp"
#include "tests/sim/planner/problems.hpp"

namespace spillcast::planner {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;

// ResNet-18 saves 22 MB for each image, so a batch of 128 needs 2.8 GB.
const std::string job =
    "model.name=resnet-18 job.kind=train job.optimizer=sgd machine.gpu=t4 machine.ram=32GiB ";
const std::string cpu_alone = "Train on the CPU alone";
const std::string small_card = job + "job.batch=128 machine.gpu_memory=2.5GiB";

TEST(TrainingSpace, EveryWayIsSetBesideTheCpuAndReadsBack) {
  ModelShelf models;
  const Outcome outcome =
      find_plans(problem_from(small_card, models), {.margin = 0}, models, {.steps = 5000});
  for (const char* way : {"Accumulate gradients", "Recompute activations", "Offload activations"})
    EXPECT_THAT(outcome.plans, Contains(Field(&Found::kind, way)));
  EXPECT_EQ(outcome.plans.back().kind, cpu_alone);
  EXPECT_TRUE(outcome.plans.back().yardstick);
  for (const Found& found : outcome.plans) {
    EXPECT_EQ(verify(found.forecast.schedule), std::nullopt);
    const Situation again = situation_of(read_scenario("", to_settings(found.situation.scenario)));
    EXPECT_EQ(forecast(again).total().seconds, found.forecast.total().seconds) << found.kind;
  }
}

TEST(TrainingSpace, AMicroBatchThatTheUserNamedStays) {
  ModelShelf models;
  const Situation asked = problem_from(small_card + " job.micro_batch=128", models);
  const Outcome outcome = find_plans(asked, {}, models, {.steps = 1});
  ASSERT_FALSE(outcome.plans.empty());
  for (const Found& found : outcome.plans) EXPECT_EQ(found.forecast.schedule.batch.sequences, 128);
}

TEST(TrainingSpace, TheLargestBatchFitsAndOneMoreDoesNot) {
  ModelShelf models;
  const LargestBatches largest = largest_batches(problem_from(small_card, models), {.margin = 0});
  const auto fits_resident = [&](std::int64_t batch) {
    const std::string resident = " plan.activations=gpu plan.weights=gpu plan.gradients=gpu job.batch=";
    return forecast_fits(problem_from(small_card + resident + std::to_string(batch), models));
  };
  EXPECT_TRUE(fits_resident(largest.resident));
  EXPECT_FALSE(fits_resident(largest.resident + 1));
  EXPECT_GT(largest.recomputing, largest.resident);
  EXPECT_GT(largest.offloading, largest.resident);
}

TEST(TrainingSpace, EachRankGetsASampleAndAJetsonKeepsItsGpu) {
  ModelShelf models;
  EXPECT_EQ(problem_from(job + "machine.gpu_count=2 job.micro_batch=3", models).scenario.job.batch, 6);
  const Situation jetson = problem_from("model.name=small-cnn job.kind=train machine.gpu=jetson-tx2", models);
  EXPECT_THAT(find_plans(jetson, {}, models).plans, testing::Not(Contains(Field(&Found::kind, cpu_alone))));
}

TEST(TrainingSpace, MicroBatchesDivideTheBatchAndAreNotClose) {
  // 15 is within an eighth of 16.
  EXPECT_THAT(micro_batches(240),
              ElementsAre(1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 30, 40, 48, 60, 80, 120, 240));
}

}  // namespace
}  // namespace spillcast::planner
