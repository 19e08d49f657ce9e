#include "tests/sim/planner/problems.hpp"

#include <cstdlib>
#include <random>

namespace spillcast::planner {
namespace {

using MaybeShares = std::optional<Shares>;

template <class Value>
void vary(std::vector<Plan>& plans, Value Plan::*member, const std::vector<Value>& values) {
  std::vector<Plan> wider;
  wider.reserve(plans.size() * values.size());
  for (const Plan& plan : plans) {
    for (const Value& value : values) wider.emplace_back(plan).*member = value;
  }
  plans = std::move(wider);
}

std::vector<MaybeShares> share_grid(bool has_gpu, int steps, bool with_disk) {
  std::vector<MaybeShares> grid{std::nullopt};
  for (int step = 0; step <= steps; ++step) {
    const double fast = static_cast<double>(step) / steps;
    grid.emplace_back(has_gpu ? Shares{fast, 1 - fast, 0} : Shares{0, fast, 1 - fast});
    if (has_gpu && with_disk && step < steps) grid.emplace_back(Shares{fast, (1 - fast) / 2, (1 - fast) / 2});
  }
  return grid;
}

}  // namespace

Situation problem_from(std::string_view settings, ModelShelf& models) {
  std::vector<KeyValue> keys;
  for (const std::string_view setting : split(settings, ' ')) {
    const std::size_t equals = setting.find('=');
    if (!setting.empty())
      keys.push_back({std::string(setting.substr(0, equals)), std::string(setting.substr(equals + 1))});
  }
  return situation_of(read_scenario("", keys), models);
}

std::string seeded_problem(std::uint32_t seed, ModelShelf& models) {
  std::mt19937 random(seed);
  const auto one_of = [&](auto... choices) { return std::array{choices...}[random() % sizeof...(choices)]; };
  std::string settings;
  const auto set = [&](const char* key, const std::string& value) { settings += key + ("=" + value + " "); };
  set("model.name", one_of("opt-6.7b", "llama-3-8b", "opt-30b", "qwen3-30b-a3b", "mixtral-8x7b"));
  set("model.layers", one_of("2", "3"));
  set("job.batch", one_of("1", "1", "4", "16"));
  set("job.prompt", one_of("0", "64", "512"));
  set("job.output", one_of("2", "3", "24"));
  set("job.depth", one_of("0", "0", "1000"));
  set("machine.cpu_cores", one_of("4", "32"));
  set("machine.disk_read", one_of("1GB/s", "7GB/s"));
  Bytes weights = 0;
  for (const Tensor& tensor : problem_from(settings, models).model->graph.tensors) weights += tensor.bytes;
  const auto part = [&](double share, Bytes beside) {
    return std::to_string((static_cast<Bytes>(share * static_cast<double>(weights)) + beside) / mib) + "MiB";
  };
  if (seed % 4 == 3) {
    set("machine.device", "cpu");
    set("machine.budget", part(one_of(0.6, 0.9), 300 * mib));
    return settings;
  }
  set("machine.gpu", one_of("t4", "rtx-4090", "rtx-3060"));
  set("machine.gpu_memory", part(one_of(0.3, 0.5, 0.8), 700 * mib));
  set("machine.ram", part(one_of(0.4, 8.0, 8.0), 2 * gib));
  return settings;
}

bool uses_wide_grid() {
  return std::getenv("SPILLCAST_WIDE_GRID") != nullptr;
}

void for_each_plan(const Situation& situation, const std::function<void(const Situation&)>& visit) {
  const bool wide = uses_wide_grid();
  const bool has_gpu = !situation.machine().gpus.empty();
  const std::int64_t batch = situation.scenario.job.batch;
  const MaybeShares spilled = has_gpu ? Shares{0, 1, 0} : Shares{0, 0, 1};
  std::vector<Plan> plans(1);
  vary(plans, &Plan::weights, share_grid(has_gpu, wide ? 10 : 4, wide));
  vary(plans, &Plan::kv, {std::nullopt, spilled});
  std::vector<std::optional<std::int64_t>> depths{std::nullopt, 0, 2};
  depths.resize(wide ? 3 : 2);
  vary(plans, &Plan::prefetch, depths);
  if (batch > 1) vary(plans, &Plan::slice, {batch, batch / 4});
  if (has_gpu) {
    vary(plans, &Plan::spilled_compute, {ComputeSide::gpu, ComputeSide::cpu});
    vary(plans, &Plan::attention_compute, {ComputeSide::gpu, ComputeSide::cpu});
    if (wide)
      vary(plans, &Plan::host_memory,
           {HostMemory::pinned, HostMemory::pageable, HostMemory::mmap, HostMemory::managed,
            HostMemory::zero_copy});
  }
  Situation trial = situation;
  for (const Plan& plan : plans) {
    trial.scenario.plan = plan;
    visit(trial);
  }
}

}  // namespace spillcast::planner
