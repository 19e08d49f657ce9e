#include "api/detail/describe_training.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/forecast/saved_activations.hpp"

namespace spillcast {
namespace {

/// Where the passes of a step spend their time, in seconds.
struct PassTimes {
  double recomputing = 0;
  /// The longest that a pass's feed runs, as a share of that pass.
  double feed_share = 0;
  double fed_bytes = 0;
  double exchanging = 0;
  /// Of the exchanges, what is left once the last operation has ended.
  double exposed = 0;
};

PassTimes pass_times(const Forecast& forecast) {
  const Schedule& schedule = forecast.schedule;
  PassTimes times;
  for (std::size_t index = 0; index + 1 < schedule.phases.size(); ++index) {
    const Phase& phase = schedule.phases[index];
    const auto passes = static_cast<double>(phase.iterations);
    double computed = 0;
    double exchanged = 0;
    for (const StepRecord& record : forecast.timings[index].typical) {
      const Step& step = phase.steps[record.step];
      const double seconds = passes * (record.end - record.start);
      if (step.kind == StepKind::feed) {
        times.feed_share = std::max(times.feed_share, seconds / forecast.timings[index].total.seconds);
        times.fed_bytes += passes * record.bytes;
      } else if (is_collective(step.kind)) {
        times.exchanging += seconds;
        exchanged = std::max(exchanged, record.end);
      } else if (step.kind == StepKind::compute) {
        computed = std::max(computed, record.end);
        if (schedule.operation_of(step).duty == Duty::recompute) times.recomputing += seconds;
      }
    }
    times.exposed += passes * std::max(0.0, exchanged - computed);
  }
  return times;
}

bool has_operation(const Graph& graph, OperationKind kind) {
  return std::ranges::find(graph.operations, kind, &Operation::kind) != graph.operations.end();
}

}  // namespace

std::string training_work(const Situation& situation) {
  const Job& job = situation.scenario.job;
  const Machine& machine = situation.machine();
  const std::int64_t ranks = std::max<std::int64_t>(1, std::ssize(machine.gpus)) * machine.nodes;
  const std::int64_t passes = job.micro_batch ? job.batch / ranks / *job.micro_batch : 1;
  return fmt::format("a training step over {} with {}{}{}",
                     job.sequence > 0 ? fmt::format("{} x {} tokens", job.batch, job.sequence)
                                      : fmt::format("{} sample{}", job.batch, job.batch == 1 ? "" : "s"),
                     name_of(job.optimizer),
                     job.lora_rank > 0 ? fmt::format(" on LoRA of rank {}", job.lora_rank) : "",
                     passes > 1 ? fmt::format(", in {} passes", passes) : "");
}

std::string activation_fate(const Schedule& schedule) {
  const SavedActivations saved = saved_activations_of(schedule);
  std::vector<std::string> fates;
  if (saved.offloaded > 0) fates.push_back(format_size(saved.offloaded) + " are offloaded");
  if (saved.recomputed > 0) fates.push_back(format_size(saved.recomputed) + " are computed again");
  if (fates.empty()) return "";
  return fmt::format("of a pass's activations, {} stay{} {}", format_size(saved.kept),
                     fates.size() > 1 ? "," : " and", join(fates, " and "));
}

void split_scratch(const Schedule& schedule, MemoryUse& first) {
  const auto activations = std::ranges::find(first.parts, name_of(Role::activation), &MemoryPart::name);
  if (activations == first.parts.end()) return;
  const Bytes rest = std::max<Bytes>(0, activations->bytes - saved_activations_of(schedule).kept);
  activations->bytes -= rest;
  const auto buffers = std::ranges::find(first.parts, "buffers", &MemoryPart::name);
  if (buffers != first.parts.end()) {
    buffers->bytes += rest;
  } else if (rest > 0) {
    first.parts.push_back({"buffers", rest});
  }
}

void add_training_assumptions(const Situation& situation, const Forecast& forecast,
                              std::vector<std::string>& sentences) {
  const Scenario& scenario = situation.scenario;
  const Schedule& schedule = forecast.schedule;
  const Machine& machine = situation.machine();
  if (!scenario.given("job.optimizer"))
    sentences.emplace_back("The optimizer is Adam, with fp32 states (job.optimizer).");
  if (!scenario.given("job.kernels") && !machine.device) {
    sentences.emplace_back(
        schedule.training->kernels == JobKernels::eager
            ? "The kernels are eager PyTorch's, with all that autograd saves (job.kernels)."
            : "The kernels are fused, as in a compiled trainer with a chunked loss. Eager PyTorch is "
              "slower and saves more (job.kernels).");
  }
  const bool has_tf32 = !machine.gpus.empty() && machine.gpus.front().gpu.tf32_flops > 0;
  if (!scenario.job.precision && schedule.execution.tf32 && has_tf32 && situation.model->weights == "fp32")
    sentences.emplace_back(
        "Convolutions use TF32, as PyTorch's do unless it is told otherwise (job.precision).");
  if (scenario.job.dataset_size || scenario.given("job.dataset_tier"))
    sentences.emplace_back(
        "Samples are stored as the model reads them: decoding and augmenting are not timed.");
  if (schedule.execution.ranks * schedule.execution.nodes > 1 && !scenario.plan.split &&
      !scenario.engine.name)
    sentences.emplace_back("Each rank trains on its own part of the batch (plan.split).");
  if (forecast.fits && !scenario.given("plan.recompute") && !scenario.plan.activations &&
      !scenario.engine.name && saved_activations_of(schedule).offloaded > 0) {
    sentences.emplace_back(
        "Activations that find no room are offloaded. Computing some again may be faster: "
        "try plan.recompute = auto.");
  }
}

void add_training_warnings(const Situation& situation, const Forecast& forecast,
                           std::vector<std::string>& warnings) {
  const Schedule& schedule = forecast.schedule;
  const std::int64_t batch = situation.scenario.job.batch;
  if (schedule.batch.sequences == batch || !has_operation(*schedule.graph, OperationKind::batch_norm)) return;
  const std::int64_t ranks = std::int64_t{schedule.execution.ranks} * schedule.execution.nodes;
  warnings.push_back(fmt::format(
      "{} changes batch normalisation: its statistics come from {} sample{} and not from {}, so the model "
      "trains differently",
      schedule.batch.sequences * ranks < batch ? "accumulation" : "dividing the batch among ranks",
      schedule.batch.sequences, schedule.batch.sequences == 1 ? "" : "s", batch));
}

std::string training_overheads(const Forecast& forecast) {
  const PassTimes times = pass_times(forecast);
  const double total = forecast.total().seconds;
  const double update = forecast.timings.back().total.seconds;
  constexpr double notable = 0.02;
  std::string text;
  if (times.recomputing > notable * total)
    text += fmt::format(" Computing activations again takes {} of each step.",
                        format_duration(times.recomputing));
  if (update > notable * total && update < total / 2)
    text += fmt::format(" The update takes {}.", format_duration(update));
  if (times.exchanging > notable * total) {
    text += fmt::format(" Ranks exchange data for {}, of which {} is left when the backward pass has ended.",
                        format_duration(times.exchanging), format_duration(times.exposed));
  }
  if (forecast.schedule.training->dataset_tier == Tier::disk) {
    constexpr double keeps_up = 0.9;
    text += fmt::format(
        " A step reads {} of the data set from disk, {}.", format_size(static_cast<Bytes>(times.fed_bytes)),
        times.feed_share < keeps_up ? "which is hidden behind its other work" : "and waits for it");
  }
  return text;
}

}  // namespace spillcast
