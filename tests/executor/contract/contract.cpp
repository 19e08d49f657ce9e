#include "tests/executor/contract/contract.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <thread>

#include "executor/devices/open_device.hpp"
#include "sim/schedule/sizes.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

constexpr std::array families{"gpt2", "opt", "llama", "mistral", "qwen2", "qwen3", "mixtral", "qwen3_moe"};

std::vector<Tokens> token_lists(const Value& lists) {
  std::vector<Tokens> sequences;
  for (const Value& list : lists.items()) {
    Tokens& ids = sequences.emplace_back();
    for (const Value& id : list.items()) ids.push_back(static_cast<std::int32_t>(id.integer()));
  }
  return sequences;
}

float largest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  float largest = a.size() == b.size() ? 0 : INFINITY;
  for (std::size_t index = 0; index < std::min(a.size(), b.size()); ++index) {
    const float difference = std::abs(a[index] - b[index]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

}  // namespace

Oracle::Oracle(const std::string& family) : folder(source_path("tests/data/oracles/" + family)) {
  const Value expected = parse_json(read_text_file(folder + "/expected.json", mib), family);
  sixteen_bits = read_text_file(folder + "/config.json", mib).find("float16") != std::string::npos;
  prompts = token_lists(*expected.find("prompts"));
  tokens = token_lists(*expected.find("tokens"));
  for (const Value& row : expected.find("logits")->items()) {
    for (const Value& logit : row.items()) logits.push_back(static_cast<float>(logit.number()));
  }
}

std::string Oracle::settings() const {
  return fmt::format("model.name={} model.kv=fp32 job.batch={} job.prompt={} job.output={} ", folder,
                     prompts.size(), prompts[0].size(), tokens[0].size());
}

float DeviceContract::tolerance_for(const Oracle& oracle) const {
  return 1e-3F + (oracle.sixteen_bits ? GetParam().tolerance : 0);
}

Situation DeviceContract::situation_with(const std::string& settings) const {
  return situation_from(GetParam().machine + " " + settings);
}

Measurement DeviceContract::run(const Situation& situation, const Schedule& schedule,
                                const std::vector<Tokens>& prompts, Status& status) const {
  const std::string folder = default_scratch_folder();
  const Checkpoint& checkpoint = situation.model->checkpoint;
  const WeightFiles weights = checkpoint.files.empty()
                                  ? WeightFiles::random(*schedule.graph, folder, status)
                                  : WeightFiles::of_checkpoint(*schedule.graph, checkpoint);
  const std::unique_ptr<Device> device = GetParam().open(device_plan(schedule, 2), status);
  return execute(schedule, *device, weights, {prompts, true, 100'000, folder}, status);
}

Measurement DeviceContract::run(const std::string& settings, const std::vector<Tokens>& prompts) const {
  const Situation situation = situation_with(settings);
  Status status;
  return run(situation, forecast(situation).schedule, prompts, status);
}

TEST_P(DeviceContract, EveryFamilyMatchesTransformers) {
  for (const char* family : families) {
    SCOPED_TRACE(family);
    const Oracle oracle(family);
    const Measurement result = run(oracle.settings() + "plan.weights={ram=0.5,disk=0.5}", oracle.prompts);
    EXPECT_LT(largest_difference(result.logits, oracle.logits), tolerance_for(oracle));
    EXPECT_EQ(result.tokens, oracle.tokens);
  }
}

TEST_P(DeviceContract, EveryPlanGivesTheSameBits) {
  std::vector<std::string> plans{"plan.weights=disk plan.prefetch=0", "plan.weights=disk plan.prefetch=3",
                                 "plan.weights=disk plan.kv=disk plan.activations=disk",
                                 "plan.experts=disk plan.kv={ram=0.5,disk=0.5}"};
  plans.insert(plans.end(), GetParam().plans.begin(), GetParam().plans.end());
  for (const char* family : {"gpt2", "mistral", "qwen3_moe"}) {
    const Oracle oracle(family);
    const Measurement resident = run(oracle.settings(), oracle.prompts);
    for (const std::string& plan : plans) {
      SCOPED_TRACE(std::string(family) + " " + plan);
      const Measurement result = run(oracle.settings() + plan, oracle.prompts);
      EXPECT_EQ(result.logits, resident.logits);
      EXPECT_EQ(result.tokens, oracle.tokens);
    }
    for (const std::string& plan : GetParam().inexact_plans) {
      SCOPED_TRACE(std::string(family) + " " + plan);
      const Measurement result = run(oracle.settings() + plan, oracle.prompts);
      EXPECT_LT(largest_difference(result.logits, oracle.logits), tolerance_for(oracle));
      EXPECT_EQ(result.tokens, oracle.tokens);
    }
  }
}

TEST_P(DeviceContract, SlicesOfABatchGiveItsTokens) {
  const Oracle oracle("mixtral");
  const Measurement result =
      run(oracle.settings() +
              "job.batch=3 plan.slice=2 plan.weights=disk plan.kv=disk plan.activations={ram=0.5,disk=0.5}",
          {oracle.prompts[1], oracle.prompts[0], oracle.prompts[1]});
  EXPECT_EQ(result.tokens, (std::vector{oracle.tokens[1], oracle.tokens[0], oracle.tokens[1]}));
}

TEST_P(DeviceContract, AForwardJobScoresTheLastToken) {
  const Oracle oracle("llama");
  const Measurement result =
      run(fmt::format("model.name={} job.kind=forward job.batch=2 job.sequence={} plan.weights=disk",
                      oracle.folder, oracle.prompts[0].size()),
          oracle.prompts);
  EXPECT_LT(largest_difference(result.logits, oracle.logits), tolerance_for(oracle));
}

TEST_P(DeviceContract, ItRunsExactlyTheScheduledStepsInTheirOrder) {
  const Oracle oracle("qwen3_moe");
  const Situation situation = situation_with(oracle.settings() + "plan.weights=disk plan.kv=disk");
  const Schedule schedule = forecast(situation).schedule;
  Status status;
  const std::vector<StepRecord> ran = run(situation, schedule, oracle.prompts, status).steps;
  const std::vector<StepRecord> timed = simulate_unrolled(schedule, situation.machine(), max_steps).steps;
  ASSERT_EQ(ran.size(), timed.size());
  // A GPU's clock and the host's agree only so well.
  const double slack = situation.machine().gpus.empty() ? 0 : 1e-3;
  for (std::int64_t index = 0; index < std::ssize(ran); ++index) {
    const StepRecord& record = ran[index];
    ASSERT_EQ(std::tie(record.phase, record.iteration, record.step),
              std::tie(timed[index].phase, timed[index].iteration, timed[index].step));
    const Phase& phase = schedule.phases[record.phase];
    const Step& step = phase.steps[record.step];
    for (const Wait& wait : step.waits) {
      if (wait.iterations_back > record.iteration) continue;
      EXPECT_LE(ran[index - record.step + wait.step - wait.iterations_back * std::ssize(phase.steps)].end,
                record.start + slack);
    }
    if (step.kind == StepKind::gather && schedule.operation_of(step).kind == OperationKind::expert_matmul) {
      // At least one token's experts, and at most the worst case.
      const Tensor& weight = schedule.graph->tensors[phase.reads(step)[0].tensor];
      EXPECT_GE(record.bytes,
                schedule.operation_of(step).attributes.experts_used * weight.bytes / weight.experts);
      EXPECT_LE(record.bytes, phase.writes(step)[0].bytes);
    }
  }
}

TEST_P(DeviceContract, ItRefusesAScheduleThatLacksAWait) {
  const Oracle oracle("opt");
  const Situation situation = situation_with(oracle.settings() + "plan.weights=disk");
  Schedule schedule = forecast(situation).schedule;
  std::ranges::find_if(schedule.phases[0].steps, [](const Step& step) {
    return !step.waits.empty();
  })->waits.clear();
  Status status;
  EXPECT_THAT(error_of([&] { run(situation, schedule, oracle.prompts, status); }),
              HasSubstr("nothing makes it wait"));
  EXPECT_EQ(status.done, 0);
}

TEST_P(DeviceContract, StoppingKeepsWhatRan) {
  const Oracle oracle("llama");
  const Situation situation = situation_with(oracle.settings() + "job.output=100000 plan.weights=disk");
  Status status;
  const std::jthread stopper([&](const std::stop_token& leaving) {
    while (!leaving.stop_requested() && (std::string_view(status.stage) != "Running" || status.done < 1000)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    status.stop.request_stop();
  });
  const Measurement result = run(situation, forecast(situation).schedule, oracle.prompts, status);
  EXPECT_TRUE(result.cancelled);
  EXPECT_GE(result.steps.size(), 1000U);
  ASSERT_FALSE(result.tokens[0].empty());
  EXPECT_EQ(result.tokens[0][0], oracle.tokens[0][0]);
}

TEST_P(DeviceContract, AFailedReadIsReportedWithItsCause) {
  const Oracle oracle("gpt2");
  const TemporaryFolder folder;
  std::filesystem::copy(oracle.folder, folder.path());
  const Situation situation =
      situation_with(oracle.settings() + "plan.weights=disk model.name=" + folder.path());
  std::filesystem::resize_file(situation.model->checkpoint.files.front(), 20'000);
  Status status;
  EXPECT_THAT(error_of([&] { run(situation, forecast(situation).schedule, oracle.prompts, status); },
                       ErrorKind::failed),
              HasSubstr("has become shorter"));
}

}  // namespace spillcast
