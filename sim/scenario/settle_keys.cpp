#include "sim/scenario/settle_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

// A page of text in and a paragraph out, as llama-bench's defaults are.
constexpr std::int64_t default_prompt = 512;
constexpr std::int64_t default_output = 128;

void warn_of_unused(Scenario& scenario, const Entries& entries, std::string_view key) {
  scenario.warnings.push_back(
      fmt::format("{}: a {} job does not use {}.", entries.at(key)->where, name_of(scenario.job.kind), key));
}

void complete_job(Scenario& scenario, const Entries& entries) {
  Job& job = scenario.job;
  const auto drop = [&](std::string_view key, std::int64_t& count) {
    if (std::exchange(count, 0) > 0) warn_of_unused(scenario, entries, key);
  };
  if (job.kind == JobKind::train && !scenario.given("job.batch")) {
    const std::int64_t ranks = std::int64_t{scenario.machine.gpus()} * scenario.machine.nodes.value_or(1);
    job.batch = checked_product(ranks, job.micro_batch.value_or(1));
  }
  if (job.kind != JobKind::generate) {
    if (job.sequence == 0) job.sequence = job.prompt > 0 ? std::exchange(job.prompt, 0) : default_prompt;
    drop("job.prompt", job.prompt);
    drop("job.output", job.output);
    drop("job.depth", job.depth);
    return;
  }
  drop("job.sequence", job.sequence);
  if (!scenario.given("job.prompt")) job.prompt = default_prompt;
  if (!scenario.given("job.output")) job.output = default_output;
  if (job.prompt == 0 && job.output == 0) {
    throw bad_input(entries.at("job.output")->where, "with prompt and output both 0 there is nothing to do",
                    "Give job.prompt or job.output at least one token.");
  }
}

/// Training has keys of its own, and no use for some of the others.
void warn_of_idle_keys(Scenario& scenario, const Entries& entries) {
  constexpr auto training =
      name_list("job.micro_batch", "job.optimizer", "job.learning_rate", "job.kernels", "job.dataset_size",
                "job.dataset_tier", "job.trainable", "plan.gradients", "plan.optimizer",
                "plan.optimizer_compute", "plan.recompute");
  constexpr auto others =
      name_list("plan.kv", "plan.slice", "plan.spilled_compute", "plan.attention_compute", "plan.replicas");
  const auto warn = [&](std::string_view key) {
    const ScenarioKey& known = scenario_keys()[find_key(key).value()];
    if (scenario.given(key) && (known.is_default == nullptr || !known.is_default(scenario)))
      warn_of_unused(scenario, entries, key);
  };
  if (scenario.job.kind == JobKind::train) {
    std::ranges::for_each(others, warn);
  } else {
    std::ranges::for_each(training, warn);
  }
}

void check_gpu_is_there(const Scenario& scenario, const Entries& entries) {
  const MachineSpec& machine = scenario.machine;
  if (machine.says_no_gpu() && machine.device == DeviceKind::cuda) {
    throw bad_input(entries.at("machine.device")->where,
                    "the cuda device needs a GPU, and machine.gpu is none",
                    "Name a GPU, or use the cpu device.");
  }
  if (machine.uses_gpu()) return;
  const Plan& plan = scenario.plan;
  for (const auto& [key, shares] : {std::pair{"plan.weights", plan.weights},
                                    {"plan.experts", plan.experts},
                                    {"plan.kv", plan.kv},
                                    {"plan.gradients", plan.gradients},
                                    {"plan.optimizer", plan.optimizer},
                                    {"plan.activations", plan.activations}}) {
    if (!shares || (*shares)[static_cast<std::size_t>(Tier::gpu)] == 0) continue;
    throw bad_input(entries.at(key)->where,
                    machine.says_no_gpu() ? "there is a gpu share, but machine.gpu is none"
                                          : "there is a gpu share, but the device is cpu",
                    "Share it between ram and disk, or name a GPU.");
  }
}

void check_gpu_lists(const MachineSpec& machine, const Entries& entries) {
  for (const auto& [key, others] :
       {std::pair{"machine.gpu", &machine.more_gpus}, {"machine.pcie", &machine.more_pcie}}) {
    if (others->empty() || std::ssize(*others) + 1 == machine.gpus()) continue;
    throw bad_input(entries.at(key)->where,
                    fmt::format("the list has {} entries, but the machine has {} GPU{}", others->size() + 1,
                                machine.gpus(), machine.gpus() == 1 ? "" : "s"),
                    "Give one entry for each GPU, and the same number in machine.gpu_count.");
  }
  if (machine.says_no_gpu() && machine.gpus() > 1) {
    throw bad_input(entries.at("machine.gpu")->where, "'none' cannot be one of several GPUs",
                    "Name each card.");
  }
}

/// A job is run either by an engine or to a plan.
void check_runner(const Scenario& scenario, const Entries& entries) {
  const bool has_engine = scenario.engine.name.has_value();
  for (const ScenarioKey& key : scenario_keys()) {
    const std::optional<Entry>& entry = entries.all()[&key - scenario_keys().data()];
    if (entry && !has_engine && key.name.starts_with("engine.")) {
      throw bad_input(entry->where, "no engine is named", "Give --engine NAME, or name under [engine].");
    }
    const bool for_plans =
        key.name.starts_with("plan.") || key.name == "machine.device" || key.name == "machine.budget";
    if (entry && has_engine && for_plans) {
      throw bad_input(entry->where,
                      fmt::format("an engine places the data itself, so it cannot follow {}", key.name),
                      "Say it with the engine's own flags, or leave the engine out.");
    }
  }
}

}  // namespace

void settle_keys(Scenario& scenario, const Entries& entries) {
  complete_job(scenario, entries);
  warn_of_idle_keys(scenario, entries);
  check_gpu_is_there(scenario, entries);
  check_gpu_lists(scenario.machine, entries);
  check_runner(scenario, entries);
  if (scenario.plan.slice) scenario.plan.slice = std::min(*scenario.plan.slice, scenario.job.batch);
}

}  // namespace spillcast
