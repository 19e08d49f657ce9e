// CNNs against PyTorch's answers in tests/data/oracles/training.
#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <map>
#include <numeric>

#include "executor/devices/open_device.hpp"
#include "executor/samples/execute_network.hpp"
#include "sim/model/files/safetensors.hpp"
#include "tests/executor/contract/contract.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using Values = std::vector<double>;
using Tensors = std::map<std::string, Values>;

std::string oracle_path(const std::string& name) {
  return source_path("tests/data/oracles/training/" + name);
}

Values floats_in(std::string_view bytes) {
  std::vector<float> values(bytes.size() / 4);
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return {values.begin(), values.end()};
}

Tensors tensors_in(const std::string& path) {
  const std::string bytes = read_file(path, mib);
  Tensors tensors;
  for (const StoredTensor& tensor : read_safetensors({path}).tensors) {
    if (tensor.type == types::fp32)
      tensors[tensor.name] = floats_in(bytes.substr(tensor.offset, tensor.bytes));
  }
  return tensors;
}

Value answer(const std::string& key) {
  return *parse_json(read_text_file(oracle_path("expected.json"), mib), key).find(key);
}

Values numbers_of(const Value& list) {
  Values numbers;
  numbers.reserve(list.items().size());
  for (const Value& number : list.items()) numbers.push_back(number.number());
  return numbers;
}

Values difference(Values a, const Values& b, double divisor = 1) {
  for (std::size_t index = 0; index < a.size(); ++index) a[index] = (a[index] - b.at(index)) / divisor;
  return a;
}

double relative_error(const Values& got, const Values& wanted) {
  const auto norm = [](const Values& values) {
    return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  };
  return got.size() == wanted.size() ? norm(difference(got, wanted)) / norm(wanted) : INFINITY;
}

struct NetworkJob {
  NetworkJob(const DeviceUnderTest& device, const std::string& name, const std::string& settings,
             std::int64_t steps, const std::string& weights = "start") {
    const Situation situation =
        situation_from(fmt::format("{} model.name={} job.image=8 job.batch=6 {}", device.machine,
                                   name == "residual" ? oracle_path("residual.toml") : name, settings));
    const Schedule schedule = forecast(situation).schedule;
    check_executable(schedule, "");
    const TemporaryFolder folder;
    DataSet data({oracle_path("x.npy"), oracle_path("y.npy")}, situation.model->graph, 0);
    Status status;
    result = execute_network(
        schedule, data,
        {.open_device = [&](Status& own) { return device.open(device_plan(schedule, 2), own); },
         .parameters = parameters_of(situation.model->graph),
         .checkpoint = read_safetensors({oracle_path(name + "." + weights + ".safetensors")}),
         .steps = steps,
         .save = folder.path("out"),
         .logits = folder.path("out"),
         .record_limit = max_steps,
         .scratch_folder = default_scratch_folder()},
        status);
    EXPECT_EQ(result.steps.size(), simulate_unrolled(schedule, situation.machine(), max_steps).steps.size());
    if (schedule.training) {
      saved = tensors_in(folder.path("out"));
    } else {
      logits = floats_in(read_file(folder.path("out"), mib).substr(128));
    }
  }

  NetworkMeasurement result;
  Tensors saved;
  Values logits;
};

}  // namespace

TEST_P(DeviceContract, GradientsMatchPyTorch) {
  for (const std::string name : {"small-cnn", "residual"}) {
    // One long step of plain SGD shows the gradient, little marred by the rounding of the weights.
    const NetworkJob job(GetParam(), name, "job.kind=train job.optimizer=sgd job.learning_rate=256", 1);
    const Tensors start = tensors_in(oracle_path(name + ".start.safetensors"));
    EXPECT_EQ(job.saved.size(), start.size());
    for (const auto& [key, gradient] : tensors_in(oracle_path(name + ".gradients.safetensors")))
      EXPECT_LT(relative_error(difference(start.at(key), job.saved.at(key), 256), gradient), 1e-4)
          << name << " " << key;
  }
}

TEST_P(DeviceContract, EachOptimizerTrainsAsPyTorchDoes) {
  const Tensors start = tensors_in(oracle_path("residual.start.safetensors"));
  for (const std::string rule : {"sgd", "momentum", "adam"}) {
    const std::string settings =
        fmt::format("job.kind=train job.learning_rate=0.01 job.optimizer={} job.micro_batch={}", rule,
                    rule == "momentum" ? 3 : 6);
    const NetworkJob job(GetParam(), "residual", settings, 3);
    EXPECT_LT(relative_error(job.result.losses, numbers_of(answer("residual " + rule))), 1e-5) << rule;
    for (const auto& [key, wanted] : tensors_in(oracle_path("residual." + rule + ".safetensors"))) {
      EXPECT_LT(
          relative_error(difference(job.saved.at(key), start.at(key)), difference(wanted, start.at(key))),
          1e-3)
          << rule << " " << key;
    }
  }
  const NetworkJob small(GetParam(), "small-cnn", "job.kind=train job.learning_rate=0.01", 3);
  EXPECT_LT(relative_error(small.result.losses, numbers_of(answer("small-cnn adam"))), 1e-4);
}

TEST_P(DeviceContract, EveryPolicyTrainsToTheSameBits) {
  const std::string job = "job.kind=train job.micro_batch=3 ";
  const NetworkJob resident(GetParam(), "residual", job, 2);
  std::vector<std::string> plans{
      "plan.recompute=layer", "plan.recompute=sqrt plan.activations=disk",
      "plan.activations=disk plan.prefetch=0", "plan.recompute=auto",
      "plan.weights=disk plan.gradients=disk plan.optimizer=disk plan.recompute=layer"};
  const bool has_gpu = GetParam().machine.find("cuda") != std::string::npos;
  const std::string in_ram = "plan.weights=ram plan.gradients=ram plan.optimizer=ram plan.activations=ram ";
  if (has_gpu) plans.insert(plans.end(), {in_ram, in_ram + "plan.host_memory=pageable"});
  for (const std::string& plan : plans) {
    SCOPED_TRACE(plan);
    const NetworkJob other(GetParam(), "residual", job + plan, 2);
    EXPECT_EQ(other.result.losses, resident.result.losses);
    EXPECT_TRUE(other.saved == resident.saved);
  }
  if (!has_gpu) return;
  const NetworkJob on_cpu(GetParam(), "residual", job + "plan.optimizer=ram plan.optimizer_compute=cpu", 2);
  for (const auto& [key, wanted] : resident.saved)
    EXPECT_LT(relative_error(on_cpu.saved.at(key), wanted), 1e-5) << key;
}

TEST_P(DeviceContract, AForwardJobScoresEverySampleOnce) {
  for (const std::string plan : {"", "plan.weights=disk plan.activations=disk plan.slice=4"}) {
    const NetworkJob job(GetParam(), "residual", "job.kind=forward " + plan, 3, "adam");
    EXPECT_LT(relative_error(job.logits, numbers_of(answer("residual adam logits"))), 1e-5) << plan;
    EXPECT_EQ(job.result.scored, 16);
    EXPECT_EQ(job.result.correct, answer("residual adam correct").integer());
  }
}

}  // namespace spillcast
