#include "api/detail/run_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "api/detail/plan_request.hpp"
#include "api/detail/run_samples.hpp"
#include "api/detail/scenario_of.hpp"
#include "api/detail/this_gpu.hpp"
#include "executor/storage/pages.hpp"
#include "kernels/cpu/processor.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/model/network/network.hpp"
#include "sim/planner/planner.hpp"
#include "sim/policies/layout.hpp"
#include "sim/schedule/schedule_file.hpp"

namespace spillcast {
namespace {

/// Enough to read, and few enough to wait for when each comes from the disk.
constexpr std::int64_t default_output = 16;
constexpr std::int64_t default_prompt = 32;

std::string tokenizer_path(const Scenario& scenario) {
  const Model model = load_model(scenario.model, {});
  if (model.checkpoint.files.empty()) {
    throw bad_input("--text",
                    model.name + " has no files here, so it has no tokenizer and its weights are random",
                    "Give --model a folder with the weights and tokenizer.json, or use --tokens.");
  }
  const std::string& file = model.checkpoint.files.front();
  return file.substr(0, file.rfind('/') + 1) + "tokenizer.json";
}

void fit_job_to(const std::vector<Tokens>& prompts, Scenario& scenario) {
  Job& job = scenario.job;
  const bool generating = job.kind == JobKind::generate;
  std::int64_t& length = generating ? job.prompt : job.sequence;
  if (!scenario.given("job.prompt") && !scenario.given("job.sequence")) {
    length = prompts.empty() ? default_prompt : std::ssize(prompts.front());
  }
  if (generating && !scenario.given("job.output")) job.output = default_output;
  if (prompts.size() > 1 && !scenario.given("job.batch")) job.batch = std::ssize(prompts);
  if (!prompts.empty()) scenario.mark_given(generating ? "job.prompt" : "job.sequence");
}

void fit_job_to(const Schedule& schedule, Scenario& scenario) {
  const Phase& first = schedule.phases.front();
  const std::int64_t output = scenario.job.output;
  const std::optional<std::int64_t> image = scenario.job.image;
  Job& job =
      scenario.job = {.batch = samples_per_step(schedule), .depth = first.first_position, .image = image};
  if (schedule.training) {
    job.kind = JobKind::train;
    job.micro_batch = schedule.batch.sequences;
    job.optimizer = schedule.training->optimizer;
    job.learning_rate = schedule.training->learning_rate;
    return;
  }
  if (first.name == "forward") {
    job.kind = JobKind::forward;
    job.sequence = first.tokens;
    return;
  }
  job.prompt = first.name == "prefill" ? first.tokens : 0;
  for (const Phase& phase : schedule.phases) job.output += phase.iterations;
  if (job.output == 1 && output == 0) job.output = 0;
}

Schedule saved_schedule(const std::string& path) {
  Schedule schedule = read_schedule(path);
  check_executable(schedule, printable(path));
  return schedule;
}

/// The schedule must be for this model, and it is held to this machine's memory, not the one that it names.
Forecast forecast_saved(const Situation& situation, Schedule schedule, const std::string& path) {
  const auto same = [](const Tensor& a, const Tensor& b) { return a.name == b.name && a.bytes == b.bytes; };
  const auto weights = [](const Graph& graph) {
    std::vector<Tensor> found;
    std::ranges::copy_if(graph.tensors, std::back_inserter(found), [](const Tensor& tensor) {
      return tensor.is_weight() && (tensor.role == Role::weight || tensor.role == Role::expert);
    });
    return found;
  };
  if (!std::ranges::equal(weights(*schedule.graph), weights(situation.model->graph), same)) {
    throw bad_input(printable(path), "this schedule is for another model than " + situation.model->name,
                    "Name the model, the weight type and the layers that it was written for.");
  }
  if (schedule.training) check_saved_training(situation, *schedule.graph, printable(path));
  const bool uses_gpu =
      std::ranges::any_of(schedule.streams, [](const Stream& stream) { return on_gpu(stream.kind); });
  if (schedule.memories.front().tier != first_tier(situation.machine()) ||
      (uses_gpu && situation.machine().gpus.empty())) {
    throw bad_input(printable(path), "this schedule is for another device",
                    "Write it with the --device that runs it.");
  }
  for (Memory& memory : schedule.memories) memory.capacity = usable_bytes(situation.machine())[memory.tier];
  return forecast(situation, std::move(schedule));
}

std::vector<Tokens> random_prompts(const Schedule& schedule) {
  std::mt19937 random(1);
  const std::int64_t vocabulary = schedule.graph->tensors[schedule.graph->logits].columns;
  std::vector<Tokens> prompts(schedule.batch.sequences, Tokens(schedule.phases.front().tokens));
  for (Tokens& prompt : prompts) {
    for (std::int32_t& id : prompt) id = static_cast<std::int32_t>(random() % vocabulary);
  }
  return prompts;
}

void check_job(const Situation& situation) {
  const Job& job = situation.scenario.job;
  const std::int64_t positions =
      job.depth + job.prompt + job.sequence + std::max<std::int64_t>(job.output - 1, 0);
  const std::int64_t context = situation.model->context;
  if (context > 0 && positions > context) {
    throw bad_input("job",
                    fmt::format("the prompt and output need {} positions, past the model's context of {}",
                                positions, context),
                    "Shorten the prompt or the output.");
  }
  if (job.plain_attention) {
    throw bad_input("job.attention", "the executor's attention is always fused", "Leave the key out.");
  }
}

Situation best_to_run(const RunPlan& plan, const RunOptions& options) {
  if (!options.schedule.empty())
    throw bad_input("--best", "--schedule settles the plan", "Give one or the other.");
  planner::Aims aims = aims_of(options.best.value_or(PlanOptions{}));
  // A prompt for each sequence settles the batch.
  aims.throughput &= plan.prompts.size() <= 1;
  ModelShelf models;
  return planner::with_best_plan(plan.situation, aims, models, effort_of(options.progress));
}

}  // namespace

void describe_this_machine(Scenario& scenario) {
  MachineSpec& machine = scenario.machine;
  const std::optional<ThisGpu> gpu =
      choose_gpu(machine.says_no_gpu() ? DeviceKind::cpu : machine.device, scenario.warnings);
  machine.device = gpu ? DeviceKind::cuda : DeviceKind::cpu;
  if (!machine.cpu_cores) machine.cpu_cores = kernels::cpu::available_cores();
  if (!machine.ram)
    machine.ram = std::max(available_ram(), gpu && !gpu->card.unified ? 0 : machine.budget.value_or(0));
  if (gpu) describe_gpu(*gpu, machine);
}

RunPlan plan_run(const Question& question, const RunOptions& options) {
  Scenario scenario = scenario_for(question, options);
  if (scenario.given("engine.name")) {
    throw bad_input("engine.name", "an engine's schedule can be predicted but not run",
                    "Leave out the engine.");
  }
  const MachineSpec& asked = scenario.machine;
  if (asked.nodes > 1 || (asked.uses_gpu() && asked.gpus() > 1)) {
    throw bad_input(
        asked.nodes > 1   ? "machine.nodes"
        : asked.gpu_count ? "machine.gpu_count"
                          : "machine.gpu",
        fmt::format("several {} can be predicted but not run", asked.nodes > 1 ? "machines" : "GPUs"),
        "Give one, or use `spillcast predict`.");
  }
  describe_this_machine(scenario);
  RunPlan plan{.prompts = options.tokens};
  const char* where = options.texts.empty() ? "--tokens" : "--text";
  if (!options.texts.empty()) {
    if (!plan.prompts.empty()) throw bad_input(where, "--tokens is given too", "Give one or the other.");
    plan.tokenizer.emplace(tokenizer_path(scenario));
    for (const std::string& text : options.texts) plan.prompts.push_back(plan.tokenizer->encode(text));
  }
  if (std::ranges::any_of(plan.prompts, &Tokens::empty))
    throw bad_input(where, "a prompt is empty", "Give at least one token.");

  std::optional<Schedule> saved;
  if (options.schedule.empty()) {
    fit_job_to(plan.prompts, scenario);
  } else {
    for (const char* key : {"job.batch", "job.prompt", "job.output", "plan.weights", "plan.kv",
                            "plan.prefetch", "plan.slice"}) {
      if (scenario.given(key))
        scenario.warnings.push_back(fmt::format("{} is not used: the schedule settles it", key));
    }
    fit_job_to(saved.emplace(saved_schedule(options.schedule)), scenario);
  }
  plan.situation = situation_of(scenario);
  // A network's 16-bit weights are widened as they are loaded.
  if (takes_samples(plan.situation.model->graph) && !scenario.model.weights &&
      plan.situation.model->weights != "fp32") {
    scenario.model.weights = TypedName{"fp32", "model.weights"};
    plan.situation = situation_of(std::move(scenario));
  }
  check_sample_options(plan.situation, options);
  check_runnable_model(plan.situation.model->graph, plan.situation.scenario.model.name.where);
  check_job(plan.situation);
  if (options.best) plan.situation = best_to_run(plan, options);
  plan.forecast =
      saved ? forecast_saved(plan.situation, std::move(*saved), options.schedule) : forecast(plan.situation);
  if (!plan.forecast.fits) return plan;

  const Schedule& schedule = plan.forecast.schedule;
  check_executable(schedule, "");
  if (takes_samples(*schedule.graph)) return plan;
  if (plan.prompts.empty()) plan.prompts = random_prompts(schedule);
  if (plan.prompts.size() == 1) plan.prompts.resize(schedule.batch.sequences, Tokens(plan.prompts.front()));
  check_prompts(schedule, plan.prompts, where);
  return plan;
}

}  // namespace spillcast
