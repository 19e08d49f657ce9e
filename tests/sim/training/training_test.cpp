#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>
#include <tuple>

#include "base/files.hpp"
#include "sim/forecast/remedies.hpp"
#include "sim/forecast/saved_activations.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/schedule_file.hpp"
#include "sim/schedule/schedule_trace.hpp"
#include "sim/schedule/verify.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

Situation training(const std::string& settings) {
  return situation_from("job.kind=train " + settings);
}

Forecast trained(const std::string& settings) {
  return forecast(training(settings));
}

double bytes_of(const Schedule& schedule, Role role) {
  double bytes = 0;
  for (const Tensor& tensor : schedule.graph->tensors)
    bytes += tensor.role == role ? static_cast<double>(tensor.bytes) : 0;
  return bytes;
}

constexpr double gpt2_parameters = 124'439'808;
constexpr double resnet18_parameters = 11'689'512;

TEST(Training, SavesWhatPyTorchSaves) {
  const Value document =
      parse_json(read_file(source_path("tests/data/oracles/saved/expected.json"), mib), "saved");
  const std::vector<Field> cases = Field(document, "saved").at("cases").items();
  ASSERT_GE(cases.size(), 2U);
  for (const Field& measured : cases) {
    const std::string settings = measured.at("settings").text();
    const SavedActivations saved =
        saved_activations_of(trained("machine.runtime=pytorch " + settings).schedule);
    EXPECT_NEAR(static_cast<double>(saved.kept) / measured.at("bytes").number(), 1, 0.05) << settings;
  }
}

TEST(Training, EachOptimizerHoldsItsBytesForEachParameter) {
  const std::vector<std::tuple<std::string, std::string, double>> cases{
      {"fp32", "sgd", 0},   {"fp32", "momentum", 4},  {"fp32", "adam", 8},     {"fp16", "momentum", 8},
      {"bf16", "adam", 12}, {"bf16", "adam-bf16", 4}, {"bf16", "adam-8bit", 2}};
  for (const auto& [type, optimizer, each] : cases) {
    const Schedule schedule =
        trained(fmt::format("model.name=gpt2 model.weights={} job.optimizer={}", type, optimizer)).schedule;
    EXPECT_NEAR(bytes_of(schedule, Role::optimizer) / gpt2_parameters, each, 0.07) << optimizer;
    EXPECT_EQ(bytes_of(schedule, Role::gradient), (type == "fp32" ? 4 : 2) * gpt2_parameters);
  }
}

TEST(Training, MixedPrecisionHalvesActivationsAndKeepsAMaster) {
  const Schedule wide =
      trained("model.name=resnet-18 job.batch=8 job.optimizer=sgd job.kernels=fused").schedule;
  const Schedule mixed =
      trained("model.name=resnet-18 job.batch=8 job.optimizer=sgd job.kernels=fused job.precision=mixed")
          .schedule;
  EXPECT_NEAR(1.0 * saved_activations_of(mixed).kept / saved_activations_of(wide).kept, 0.5, 0.001);
  EXPECT_EQ(bytes_of(mixed, Role::optimizer), 4 * resnet18_parameters);
}

// A product costs 2 operations a weight and token forward, and as much for each of its two gradients.
TEST(Training, ArithmeticFollowsTheRuleOfSixAndLoraSkipsAThird) {
  const std::string job = "model.name=llama-2-7b model.layers=2 job.sequence=64 machine.gpu=a100-80gb-sxm ";
  const double block = 4 * 4096.0 * 4096 + 3 * 4096.0 * 11008;
  const double head = 32000.0 * 4096;
  const auto each = [&](const std::string& more) {
    return trained(job + more).total().meters[Meter::gpu_flops] / 64;
  };
  EXPECT_NEAR(each(""), 6 * (2 * block + head), 0.01 * each(""));
  // The down projection's result is not saved, so it is not computed again.
  EXPECT_NEAR(each("plan.recompute=layer") - each(""), 2 * 2 * (block - 4096.0 * 11008), 0.01 * block * 4);
  // No gradient is needed below the first block's attention.
  EXPECT_NEAR(each("job.trainable=lora:4"), 4 * (2 * block + head) - 2 * 3 * 4096.0 * 4096, 0.01 * each(""));
  const double adapters = 2 * 4 * (4 * 2 * 4096.0 + 3 * (4096 + 11008));
  EXPECT_EQ(bytes_of(trained(job + "job.trainable=lora:4 model.weights=nf4").schedule, Role::gradient),
            2 * adapters);
}

TEST(Training, AccumulationRepeatsThePassAndUpdatesOnce) {
  const Forecast one = trained("model.name=resnet-18 job.batch=32");
  const Forecast four = trained("model.name=resnet-18 job.batch=128 job.micro_batch=32");
  EXPECT_EQ(footprints(four.schedule)[0].total(), footprints(one.schedule)[0].total());
  EXPECT_NEAR(four.timings[0].total.seconds / one.timings[0].total.seconds, 4, 0.1);
  EXPECT_EQ(four.timings[1].total.seconds, one.timings[1].total.seconds);
}

TEST(Training, ADataSetCostsNothingUntilItsDiskIsTheLimit) {
  const std::string job = "model.name=resnet-18 job.batch=64 job.dataset_size=500GB ";
  const double resident = trained("model.name=resnet-18 job.batch=64").total().seconds;
  EXPECT_FALSE(trained(job).fits);
  EXPECT_NEAR(trained(job + "job.dataset_tier=disk machine.disk_read=7GB/s").total().seconds, resident,
              0.01 * resident);
  const double reading = 64 * 3 * 224 * 224 * 4 / 50e6;
  EXPECT_NEAR(trained(job + "job.dataset_tier=disk machine.disk_read=50MB/s").total().seconds, reading,
              0.02 * reading);
}

TEST(Training, MachinesExchangeGradientsOnceAStep) {
  const Forecast result =
      trained("model.name=resnet-18 job.batch=64 job.micro_batch=4 machine.nodes=4 machine.network=10MB/s");
  const double received = 2 * (3.0 / 4) * 4 * resnet18_parameters;
  EXPECT_NEAR(result.total().meters[Meter::network], received, 1);
  // Packets' headers take a little of the link.
  EXPECT_NEAR(result.total().seconds / (received / 10e6), 1.05, 0.05);
}

TEST(Training, SpilledStatesCrossTheLinkOnceEachWay) {
  const std::string job = "model.name=gpt2 job.sequence=8 plan.optimizer=ram ";
  const Meters on_gpu = trained(job).timings.back().total.meters;
  EXPECT_EQ(on_gpu[Meter::to_gpu], 12 * gpt2_parameters);
  EXPECT_EQ(on_gpu[Meter::from_gpu], 12 * gpt2_parameters);
  // Only gradients go out and weights come back.
  const Meters on_cpu = trained(job + "plan.optimizer_compute=cpu").timings.back().total.meters;
  EXPECT_EQ(on_cpu[Meter::to_gpu], 2 * gpt2_parameters);
  EXPECT_EQ(on_cpu[Meter::from_gpu], 2 * gpt2_parameters);
}

TEST(Training, OffloadHidesBehindTheComputeOnAFastLink) {
  const std::string job =
      "model.name=gpt2 job.batch=8 machine.gpu=t4 machine.link_h2d=100GB/s machine.ram_bandwidth=400GB/s ";
  const Forecast kept = trained(job);
  const Forecast away = trained(job + "plan.activations=ram");
  EXPECT_LT(saved_activations_of(away.schedule).kept, saved_activations_of(kept.schedule).kept / 20);
  EXPECT_LT(away.total().seconds, 1.03 * kept.total().seconds);
  const double copying = 2 * static_cast<double>(saved_activations_of(away.schedule).offloaded) / 100e9;
  EXPECT_GT(trained(job + "plan.activations=ram plan.prefetch=0").total().seconds,
            kept.total().seconds + 0.95 * copying);
}

TEST(Training, AutoIsNeverSlowerThanAllOffloadOrSqrt) {
  for (const auto& [job, away] :
       {std::pair{"model.name=resnet-18 job.batch=32 machine.budget=470MiB ", "disk"},
        {"model.name=resnet-18 job.batch=128 machine.gpu=t4 machine.gpu_memory=2500MiB ", "ram"},
        {"model.name=gpt2 model.layers=4 job.batch=32 machine.gpu_memory=3GiB ", "ram"}}) {
    const Forecast chosen = trained(job + std::string("plan.recompute=auto"));
    ASSERT_TRUE(chosen.fits) << job;
    for (const std::string& fixed :
         {std::string("plan.recompute=sqrt"), std::string("plan.activations=") + away}) {
      const Forecast other = trained(job + fixed);
      ASSERT_TRUE(other.fits) << job << fixed;
      EXPECT_LE(chosen.total().seconds, other.total().seconds) << job << fixed;
    }
  }
}

TEST(Training, OnAFullJetsonOnlyALeanRuntimeFits) {
  const Situation board =
      training("model.name=small-cnn job.batch=32 machine.gpu=jetson-tx2 machine.ram_used=6GiB");
  const Forecast with_pytorch = forecast(board);
  ASSERT_FALSE(with_pytorch.fits);
  const std::vector<Change> changes = changes_that_fit(board, with_pytorch);
  EXPECT_TRUE(std::ranges::any_of(
      changes, [](const Change& change) { return change.settings[0].value == "spillcast"; }));
}

TEST(Training, MistakesAreNamedWithAFix) {
  const auto refusal = [](const std::string& settings) {
    return error_of([&] { trained("model.name=gpt2 " + settings); });
  };
  EXPECT_THAT(refusal("job.batch=10 job.micro_batch=4"), HasSubstr("micro-batch of 2, or a batch of 12"));
  EXPECT_THAT(refusal("job.batch=3 machine.gpu_count=2"), HasSubstr("try 4"));
  EXPECT_THAT(refusal("model.weights=int4"), HasSubstr("lora"));
  EXPECT_THAT(refusal("job.trainable=lora"), HasSubstr("lora:16"));
  EXPECT_THAT(refusal("job.learning_rate=0"), HasSubstr("job.learning_rate"));
  EXPECT_THAT(refusal("plan.host_memory=managed"), HasSubstr("plan.host_memory"));
  EXPECT_THAT(refusal("machine.gpu_count=2 job.batch=2 plan.split=tensor"), HasSubstr("plan.split"));
  EXPECT_THAT(refusal("engine.name=vllm"), HasSubstr("inference only"));
}

std::string random_training(std::uint32_t seed) {
  std::mt19937 random(seed);
  std::string settings;
  const auto pick = [&](std::initializer_list<const char*> choices) {
    std::string choice = choices.begin()[random() % choices.size()];
    settings += choice + " ";
    return choice;
  };
  const bool text =
      pick({"model.name=small-cnn", "model.name=resnet-18", "model.name=ssd300-vgg16",
            "model.name=gpt2 model.layers=2", "model.name=qwen3-30b-a3b model.layers=1",
            "model.name=deepseek-v2-lite model.layers=2", "model.name=gemma-2-9b model.layers=2",
            "model.name=gpt-oss-20b model.layers=1 model.weights=bf16"})
          .find("layers") != std::string::npos;
  if (text) pick({"", "job.trainable=lora:8", "job.attention=plain", "job.kernels=eager"});
  const bool host =
      pick({"", "machine.gpu_memory=1GiB", "machine.gpu_memory=3GiB machine.ram=8GiB", "machine.gpu_count=2",
            "machine.nodes=2 machine.gpu_memory=4GiB", "machine.gpu=jetson-tx2", "machine.gpu=none",
            "machine.budget=300MiB"}) == "machine.budget=300MiB";
  pick({"job.batch=4", "job.batch=24 job.micro_batch=4"});
  pick({"job.optimizer=sgd", "job.optimizer=momentum", "job.optimizer=adam", "job.optimizer=adam-8bit"});
  pick({"", "", "plan.recompute=layer", "plan.recompute=sqrt", "plan.recompute=auto"});
  pick({"", "", "plan.activations=disk", "plan.activations={ram=0.5,disk=0.5}"});
  pick({"", "", "plan.weights=ram", "plan.weights={ram=0.5,disk=0.5}"});
  pick({"", "", "plan.gradients=ram", "plan.gradients=disk"});
  pick({"", "plan.optimizer=ram", "plan.optimizer=disk", "plan.optimizer_compute=cpu"});
  pick({"", "", "plan.prefetch=0", "plan.prefetch=3", "plan.host_memory=pageable", "job.dataset_tier=disk"});
  if (!host) pick({"", "job.precision=mixed"});
  return settings;
}

TEST(Training, AnyPlanIsProvenSavedAndTraced) {
  const TemporaryFolder folder;
  int fitting = 0;
  constexpr std::uint32_t seeds = 60;
  for (std::uint32_t seed = 0; seed < seeds; ++seed) {
    SCOPED_TRACE(random_training(seed));
    const Situation situation = training(random_training(seed));
    const Forecast result = forecast(situation);
    if (!result.fits) continue;
    ++fitting;
    ASSERT_EQ(verify(result.schedule), std::nullopt);
    if (seed % 4 != 0) continue;
    write_schedule(result.schedule, folder.path("step.json"));
    const Schedule read = read_schedule(folder.path("step.json"));
    EXPECT_EQ(verify(read), std::nullopt);
    EXPECT_EQ(forecast(situation, read).total().seconds, result.total().seconds);
    const Trace trace =
        trace_of(read, situation.machine(), simulate_unrolled(read, situation.machine(), 5000).steps);
    std::set<std::string> ids;
    for (SpanId span = 0; span < trace.span_count(); ++span)
      ASSERT_TRUE(ids.insert(format_step(*trace.step(span))).second) << format_step(*trace.step(span));
    for (const Counter& counter : trace.counters())
      EXPECT_LE(std::ranges::max(counter.samples, {}, &CounterSample::value).value, counter.capacity);
  }
  EXPECT_GT(fitting, seeds / 2);
}

TEST(Training, TheProofCatchesALostWaitAndALostUpdate) {
  const Schedule sound = trained("model.name=small-cnn job.batch=4 plan.activations=ram").schedule;
  Schedule hasty = sound;
  for (Step& step : hasty.phases[0].steps) {
    if (step.kind == StepKind::compute) step.waits.clear();
  }
  EXPECT_THAT(verify(hasty).value_or(""), HasSubstr("nothing makes it wait"));
  Schedule cut = sound;
  cut.phases[1].steps.pop_back();
  EXPECT_THAT(verify(cut).value_or(""), HasSubstr("leaves out update"));
}

}  // namespace
}  // namespace spillcast
