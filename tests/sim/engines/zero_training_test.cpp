#include "sim/forecast/saved_activations.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/planner/planner.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

/// One block of Llama-2-7B and its two tables, without the norms.
constexpr double parameters = 4 * 4096 * 4096 + 3 * 4096 * 11008 + 2 * 32000 * 4096;
const std::string optimizer_in_ram = R"("offload_optimizer": {"device": "cpu", "pin_memory": true})";

Situation zero_job(const std::string& members, std::vector<KeyValue> more = {}, const std::string& top = "") {
  std::vector<KeyValue> settings{{"model.name", "llama-2-7b"},
                                 {"model.layers", "1"},
                                 {"machine.gpu", "rtx-4090"},
                                 {"machine.ram", "64GiB"},
                                 {"job.kind", "train"},
                                 {"job.sequence", "128"},
                                 {"engine.name", "deepspeed"},
                                 {"engine.date", "2025-12"},
                                 {"engine.config", '{' + top + R"("zero_optimization": {)" + members + "}}"}};
  settings.insert(settings.end(), more.begin(), more.end());
  return situation_of(read_scenario("", settings));
}

Forecast verified(const Situation& situation) {
  Forecast result = forecast(situation);
  EXPECT_TRUE(result.fits);
  EXPECT_EQ(verify(result.schedule), std::nullopt);
  return result;
}

/// Bytes for each parameter.
double held(const Forecast& result, Tier tier, Role role) {
  return static_cast<double>(
             footprints(result.schedule)[static_cast<int>(tier)].roles[static_cast<int>(role)]) /
         parameters;
}

double moved(const Forecast& result, Meter meter) {
  return result.total().meters[meter] / parameters;
}

TEST(ZeroTraining, OffloadHoldsSixteenBytesOfStateInRam) {
  const Forecast result = verified(zero_job(R"("stage": 2, )" + optimizer_in_ram));
  // The master copy, two moments and the gradient, all in fp32.
  EXPECT_NEAR(held(result, Tier::ram, Role::optimizer), 16, 0.01);
  EXPECT_NEAR(held(result, Tier::gpu, Role::weight), 2, 0.01);
  EXPECT_EQ(held(result, Tier::gpu, Role::gradient), 0);
  // Gradients leave and new weights come back.
  EXPECT_NEAR(moved(result, Meter::from_gpu), 2, 0.01);
  EXPECT_NEAR(moved(result, Meter::to_gpu), 2, 0.01);

  const std::string narrow = R"("bf16": {"enabled": true, "bf16_master_weights_and_grads": true}, )";
  EXPECT_NEAR(
      held(verified(zero_job(R"("stage": 2, )" + optimizer_in_ram, {}, narrow)), Tier::ram, Role::optimizer),
      12, 0.01);
}

TEST(ZeroTraining, InfinityReadsAndWritesItsStateEachStep) {
  const std::string on_disk =
      R"("stage": 3, "offload_param": {"device": "cpu"}, "offload_optimizer": {"device": "nvme")";
  const Forecast serial = verified(zero_job(on_disk + "}"));
  EXPECT_NEAR(held(serial, Tier::ram, Role::weight), 2, 0.01);
  EXPECT_NEAR(moved(serial, Meter::disk_read), 16, 0.05);
  EXPECT_NEAR(moved(serial, Meter::disk_write), 16, 0.05);
  EXPECT_LT(verified(zero_job(on_disk + R"(, "pipeline_read": true})")).total().seconds,
            serial.total().seconds);
  EXPECT_THAT(error_of([] { forecast(zero_job(R"("stage": 2, "offload_optimizer": {"device": "nvme"})")); }),
              HasSubstr("only stage 3"));
}

TEST(ZeroTraining, GradientsHoldTheGpuUnlessTheyOverlap) {
  const std::string offload = R"("stage": 2, )" + optimizer_in_ram;
  const std::vector<KeyValue> long_passes{{"job.batch", "64"}};
  EXPECT_LT(verified(zero_job(offload + R"(, "overlap_comm": true)", long_passes)).total().seconds,
            verified(zero_job(offload, long_passes)).total().seconds);
}

TEST(ZeroTraining, TheJobComesFromTheConfigurationAndTheTrainersFlags) {
  const Situation asked = zero_job(
      R"("stage": 2)",
      {{"machine.gpu_count", "2"},
       {"engine.args", "train.py --gradient_accumulation_steps 3 --gradient_checkpointing True"}},
      R"("train_micro_batch_size_per_gpu": 4, "gradient_accumulation_steps": "auto", "optimizer": {"type": "SGD"}, )");
  EXPECT_EQ(asked.scenario.job.batch, 24);
  EXPECT_EQ(asked.scenario.job.micro_batch, 4);
  EXPECT_EQ(asked.scenario.job.optimizer, Optimizer::sgd);
  EXPECT_GT(saved_activations_of(verified(asked).schedule).recomputed, 0);
  const std::string at_odds =
      R"("train_batch_size": 7, "train_micro_batch_size_per_gpu": 4, "gradient_accumulation_steps": 2, )";
  EXPECT_THAT(error_of([&] { zero_job("", {}, at_odds); }), HasSubstr("Make it 8"));
}

TEST(ZeroTraining, PassesAreNeverChangedSilently) {
  const KeyValue four_passes{"engine.args", "--gradient_accumulation_steps 4"};
  EXPECT_EQ(zero_job("", {four_passes, {"job.micro_batch", "2"}}).scenario.job.batch, 8);
  EXPECT_THAT(error_of([&] {
                zero_job("", {four_passes, {"job.batch", "6"}});
              }),
              HasSubstr("Use a batch of 8"));
}

TEST(ZeroTraining, ThePlannerKeepsTheJobsMicroBatchAndSaysWhichFlagItDropped) {
  const Situation asked = zero_job(
      "", {{"job.batch", "4"}, {"job.micro_batch", "2"}, {"engine.args", "--gradient_checkpointing"}});
  ModelShelf models;
  const planner::Found best = planner::find_plans(asked, {}, models, {.steps = 20'000}).plans.at(0);
  EXPECT_EQ(best.forecast.schedule.batch.sequences, 2);
  EXPECT_THAT(best.kind, HasSubstr("without --gradient_checkpointing"));
}

TEST(ZeroTraining, ThePlannerOffloadsOnlyWhatMustLeaveAndItsAnswerReadsBack) {
  // 16 bytes a parameter are 7.4 GB, and the weights alone are 0.9 GB.
  const Situation asked = zero_job("", {{"machine.gpu_memory", "4GiB"}, {"job.batch", "4"}});
  ModelShelf models;
  const planner::Outcome outcome = planner::find_plans(asked, {}, models, {.steps = 1});
  ASSERT_FALSE(outcome.plans.empty());
  const planner::Found& best = outcome.plans.front();
  EXPECT_THAT(best.kind, HasSubstr("ZeRO-Offload"));
  EXPECT_EQ(forecast(situation_of(read_scenario("", to_settings(best.situation.scenario)))).total().seconds,
            best.forecast.total().seconds);
}

}  // namespace
}  // namespace spillcast
