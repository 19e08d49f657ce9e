#include "api/detail/run_samples.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/detail/scenario_of.hpp"
#include "sim/model/files/safetensors.hpp"
#include "sim/model/network/network.hpp"
#include "sim/model/training/recompute.hpp"
#include "sim/model/training/training_graph.hpp"
#include "sim/policies/training/training_step.hpp"

namespace spillcast {
namespace {

/// One to warm up, and enough after it to time.
constexpr std::int64_t default_random_steps = 4;

/// Labels with trained weights, and nothing more, ask for a score.
bool asks_to_train(const RunOptions& options) {
  const SampleOptions& samples = options.samples;
  if (!samples.save.empty()) return true;
  if (!options.tokens.empty() || !options.texts.empty()) return false;
  if (!options.logits.empty() || !options.schedule.empty() ||
      (!samples.data.empty() && samples.labels.empty()))
    return false;
  return samples.steps || (!samples.labels.empty() && samples.weights.empty());
}

void check_training_job(const Situation& situation) {
  const Job& job = situation.scenario.job;
  const auto refusal = [](const char* key, const std::string& what, const char* fix) {
    return bad_input(key, what + " can be predicted but not run", fix);
  };
  if (job.lora_rank > 0) throw refusal("job.trainable", "LoRA", "Train all weights.");
  if (job.optimizer > Optimizer::adam)
    throw refusal("job.optimizer", std::string(name_of(job.optimizer)), "Use sgd, momentum or adam.");
}

void check_files(const SampleOptions& samples, const std::string& logits, bool trains) {
  if (samples.data.empty() && (!samples.labels.empty() || samples.shuffle))
    throw bad_input(samples.shuffle ? "--shuffle" : "--labels", "there is no --data",
                    "Give the samples with --data X.npy.");
  if (trains && !samples.data.empty() && samples.labels.empty())
    throw bad_input("--data", "training needs each sample's class too", "Give them with --labels Y.npy.");
  if (trains && !logits.empty())
    throw bad_input("--logits", "training writes none",
                    "Train with --save, and then run the weights with --from and --logits.");
  if (!trains && (!samples.save.empty() || samples.shuffle))
    throw bad_input(samples.shuffle ? "--shuffle" : "--save", "this job does not train",
                    "Add --set job.kind=train.");
  if (samples.save_every > 0 && samples.save.empty())
    throw bad_input("--save-every", "there is no file to save to", "Add --save OUT.safetensors.");
}

void check_norms_have_a_batch(const Schedule& schedule) {
  const Graph& graph = *schedule.graph;
  for (const Operation& operation : graph.operations) {
    if (operation.kind != OperationKind::batch_norm || schedule.batch.sequences > 1 ||
        operation.inputs[0].columns > graph.tensors[operation.weight].columns) {
      continue;
    }
    throw bad_input(
        "job.batch",
        fmt::format("the batch norm {} would train on one value a channel", in_quotes(operation.name)),
        "Give at least 2 samples a pass.");
  }
}

}  // namespace

Scenario scenario_for(const Question& question, const RunOptions& options) {
  Scenario scenario = scenario_of(question);
  if (!scenario.given("job.kind") && asks_to_train(options)) {
    Question training = question;
    training.settings.push_back({"job.kind", "train", "--steps"});
    scenario = scenario_of(training);
  }
  if (scenario.job.kind == JobKind::train && !options.samples.data.empty() &&
      !scenario.given("job.dataset_tier"))
    scenario.job.dataset_tier = Tier::disk;
  return scenario;
}

void check_sample_options(const Situation& situation, const RunOptions& options) {
  const Job& job = situation.scenario.job;
  const bool trains = job.kind == JobKind::train;
  const std::string name = printable(situation.model->name);
  if (!takes_samples(situation.model->graph)) {
    if (trains) throw cannot_train_transformer(name);
    if (options.samples == SampleOptions{}) return;
    throw bad_input(name,
                    "it reads tokens, and --data, --labels, --steps, --from, --save and --seed are for CNNs",
                    "Give the prompt with --text or --tokens, and the tokens to write with --output.");
  }
  if (!options.tokens.empty() || !options.texts.empty())
    throw bad_input(name, "it reads samples, not tokens", "Give them with --data X.npy.");
  if (job.precision.value_or(JobPrecision::fp32) != JobPrecision::fp32) {
    throw bad_input("job.precision",
                    fmt::format("{} precision can be predicted but not run", name_of(*job.precision)),
                    "Use fp32.");
  }
  if (trains) check_training_job(situation);
  check_files(options.samples, options.logits, trains);
}

void check_saved_training(const Situation& situation, const Graph& saved, const std::string& where) {
  const Graph fresh =
      *training_step(situation.model->graph, situation.scenario.job, situation.machine(), false).blank.graph;
  std::vector<bool> read(saved.tensors.size());
  for (const Operation& operation : saved.operations) {
    for (const Operand& input : operation.inputs) read[input.tensor] = true;
  }
  // A tensor was dropped if its recomputed twin is read.
  std::vector<bool> kept(fresh.tensors.size(), true);
  for (const Operation& operation : saved.operations) {
    if (operation.duty != Duty::recompute || operation.origin < 1 ||
        operation.origin >= backward_start(fresh))
      continue;
    const std::vector<Operand>& first = fresh.operations[operation.origin].outputs;
    for (std::size_t index = 0; index < std::min(first.size(), operation.outputs.size()); ++index) {
      if (read[operation.outputs[index].tensor] &&
          fresh.tensors[first[index].tensor].role == Role::activation)
        kept[first[index].tensor] = false;
    }
  }
  if (with_recomputation(fresh, kept) == saved) return;
  throw bad_input(where, "this is not a training step of " + printable(situation.model->name),
                  "Give the model and the job.image that it was written for, and write it with a --device.");
}

Measurement run_samples(const RunPlan& plan, const SampleOptions& options, NetworkOptions network,
                        RunResult& result, Status& status) {
  const Schedule& schedule = plan.forecast.schedule;
  const Model& model = *plan.situation.model;
  const bool trains = schedule.graph->trains();
  if (trains) check_norms_have_a_batch(schedule);
  network.parameters = parameters_of(model.graph);
  network.checkpoint = options.weights.empty() ? model.checkpoint : read_safetensors({options.weights});
  check_parameters(network.parameters, network.checkpoint);
  result.random_weights = network.checkpoint.files.empty();

  DataSet data({options.data, options.labels, options.shuffle}, model.graph, options.seed);
  const std::int64_t batch = samples_per_step(schedule);
  for (std::string& warning : data.check_labels(trains ? batch : 0, status))
    result.warnings.push_back(std::move(warning));
  const std::int64_t epoch = ceil_div(data.size(), batch);
  network.steps = options.steps.value_or(epoch > 0                          ? epoch
                                         : trains || network.logits.empty() ? default_random_steps
                                                                            : 1);
  if (!trains && epoch > 0) network.steps = std::min(network.steps, epoch);
  network.seed = options.seed;
  network.save = options.save;
  network.save_every = options.save_every;

  NetworkMeasurement done = execute_network(schedule, data, network, status);
  result.samples = {trains,      done.steps_done, std::move(done.losses),
                    done.scored, done.correct,    done.saved_step};
  return static_cast<Measurement&&>(done);
}

void add_to_value(const SampleResult& samples, Value& object) {
  Value losses = Value::list();
  for (const double loss : samples.losses) losses.push(loss);
  object.set("steps", samples.steps).set("losses", std::move(losses));
  if (samples.saved_step > 0) object.set("saved_step", samples.saved_step);
  if (samples.scored == 0) return;
  object.set("samples", samples.scored)
      .set("accuracy", static_cast<double>(samples.correct) / static_cast<double>(samples.scored));
}

}  // namespace spillcast
