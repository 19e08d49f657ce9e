#include "api/run.hpp"

#include <algorithm>

#include "api/compare.hpp"
#include "api/detail/comparison_value.hpp"
#include "api/detail/describe.hpp"
#include "api/detail/measured_trace.hpp"
#include "api/detail/output_paths.hpp"
#include "api/detail/prediction_value.hpp"
#include "api/detail/run_plan.hpp"
#include "api/detail/run_samples.hpp"
#include "api/detail/watch.hpp"
#include "base/value_lists.hpp"
#include "executor/devices/open_device.hpp"
#include "executor/storage/npy.hpp"
#include "executor/storage/pages.hpp"
#include "sim/model/network/network.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

/// Touching more RAM than there is would end with the process killed, and no message.
void check_ram_is_there(const Schedule& schedule) {
  const Bytes needed = allocated_bytes(schedule, {Tier::ram});
  const Bytes free = available_ram();
  if (needed <= free) return;
  throw Error(ErrorKind::does_not_fit, "machine.budget",
              "the run would take " + format_size(needed) + " of RAM, and this machine has " +
                  format_size(free) + " free",
              "Give a smaller --budget or --ram, or leave them out.");
}

/// None where even one pass would take the process past its budget, unless the user asks for a trace.
std::int64_t traced_steps(const RunPlan& plan, const RunOptions& options) {
  const Schedule& schedule = plan.forecast.schedule;
  const bool asked = !options.trace.empty() || !options.predicted_trace.empty();
  return asked || std::ssize(schedule.phases.front().steps) <= record_limit(schedule) ? record_limit(schedule)
                                                                                      : 0;
}

std::string scratch_folder(const RunOptions& options) {
  return options.folder.empty() ? default_scratch_folder() : options.folder;
}

std::unique_ptr<Device> open_device_for(const RunPlan& plan, const RunOptions& options, Status& status) {
  DevicePlan wanted = device_plan(plan.forecast.schedule, plan.situation.machine().cpu.cores);
  // A profiler slows launches, so the figures are taken without one unless a trace file is wanted.
  wanted.may_trace = !options.trace.empty();
  return open_device(*plan.situation.machine().device, wanted, status);
}

Measurement run_tokens(const RunPlan& plan, const RunOptions& options, RunResult& result, Status& status) {
  const Schedule& schedule = plan.forecast.schedule;
  const Checkpoint& checkpoint = plan.situation.model->checkpoint;
  const std::string folder = scratch_folder(options);
  result.random_weights = checkpoint.files.empty();
  const WeightFiles weights = result.random_weights ? WeightFiles::random(*schedule.graph, folder, status)
                                                    : WeightFiles::of_checkpoint(*schedule.graph, checkpoint);
  status.begin("Allocating memory", 1);
  const std::unique_ptr<Device> device = open_device_for(plan, options, status);
  Measurement measurement =
      execute(schedule, *device, weights,
              {plan.prompts, !options.logits.empty(), traced_steps(plan, options), folder}, status);
  const Job& job = plan.situation.scenario.job;
  result.tokens = std::move(measurement.tokens);
  for (Tokens& sequence : result.tokens) {
    if (job.kind == JobKind::generate && job.output == 0) sequence.clear();
    if (plan.tokenizer) result.texts.push_back(plan.tokenizer->decode(sequence));
  }
  if (!options.logits.empty() && !measurement.phase_seconds.empty())
    write_npy(options.logits, measurement.logits, job.batch);
  return measurement;
}

Measurement run_network(const RunPlan& plan, const RunOptions& options, RunResult& result, Status& status) {
  return run_samples(plan, options.samples,
                     {.open_device = [&](Status& own) { return open_device_for(plan, options, own); },
                      .logits = options.logits,
                      .record_limit = traced_steps(plan, options),
                      .scratch_folder = scratch_folder(options)},
                     result, status);
}

std::vector<Figure> measured_figures(const RunPlan& plan, const Measurement& measurement) {
  const std::vector<double> exact(measurement.phase_seconds.size(), 1);
  std::vector<Figure> figures = to_figures(
      speed_figures(plan.situation.scenario.job, plan.forecast.schedule, measurement.phase_seconds, exact));
  figures.push_back({"load_s", measurement.load_seconds, measurement.load_seconds, measurement.load_seconds});
  // Each arena is allocated whole, so its size is its peak.
  for (const auto& [key, tier] : {std::pair{"peak_gpu_bytes", Tier::gpu}, {"peak_ram_bytes", Tier::ram}}) {
    const auto bytes = static_cast<double>(allocated_bytes(plan.forecast.schedule, {tier}, true));
    figures.push_back({key, bytes, bytes, bytes});
  }
  return figures;
}

Value tokens_value(const std::vector<Tokens>& sequences) {
  Value lists = Value::list();
  for (const Tokens& sequence : sequences) {
    Value ids = Value::list();
    for (const std::int32_t id : sequence) ids.push(id);
    lists.push(std::move(ids));
  }
  return lists;
}

}  // namespace

RunResult run(const Question& question, const RunOptions& options) {
  const RunPlan plan = plan_run(question, options);
  RunResult result{describe(plan.situation, plan.forecast)};
  result.calibrated = plan.situation.machine().profile != nullptr;
  result.warnings = result.predicted.warnings;
  if (!plan.forecast.fits) return result;
  const SampleOptions& samples = options.samples;
  check_output_paths({options.logits, options.trace, options.predicted_trace},
                     {question.file, options.schedule, samples.data, samples.labels, samples.weights},
                     plan.situation);
  // Training may save over the weights that it started from.
  check_output_paths({samples.save}, {question.file, options.schedule, samples.data, samples.labels},
                     plan.situation);
  check_ram_is_there(plan.forecast.schedule);
  if (plan.situation.scenario.job.depth > 0) {
    result.warnings.emplace_back(
        "job.depth starts from a cache of zeros, so the times are real but the tokens are not");
  }

  Measurement measurement;
  const auto work = takes_samples(plan.situation.model->graph) ? run_network : run_tokens;
  watch([&](Status& status) { measurement = work(plan, options, result, status); }, options.progress);
  result.cancelled = measurement.cancelled;
  result.device = measurement.device;
  result.warnings.insert(result.warnings.end(), measurement.warnings.begin(), measurement.warnings.end());
  if (!result.cancelled) result.figures = measured_figures(plan, measurement);

  result.measured_trace =
      measured_trace(plan.forecast.schedule, plan.situation.machine(), measurement, result.predicted.subject);
  if (!options.trace.empty()) write_trace(result.measured_trace, options.trace);
  const std::int64_t limit = traced_steps(plan, options);
  if (limit == 0) {
    result.warnings.emplace_back(
        "one pass has too many steps to trace within the budget; --trace traces it all the same");
    return result;
  }
  result.predicted_trace = predicted_trace(plan.situation, plan.forecast, limit);
  if (!options.predicted_trace.empty()) write_trace(result.predicted_trace, options.predicted_trace);
  if (result.measured_trace.span_count() > 0)
    result.comparison = compare(result.predicted_trace, result.measured_trace);
  return result;
}

std::string to_json(const RunResult& result) {
  Value object = Value::object();
  object.set("version", 1).set("fits", result.predicted.fits).set("cancelled", result.cancelled);
  if (result.predicted.fits) {
    object.set("device", result.device).set("random_weights", result.random_weights);
    for (const Figure& figure : result.figures)
      object.set(figure.key, figure_value(figure.key, figure.value));
    if (result.samples) {
      add_to_value(*result.samples, object);
    } else {
      object.set("tokens", tokens_value(result.tokens));
    }
    if (!result.texts.empty()) object.set("texts", list_of(result.texts));
    object.set("comparison", to_value(result.comparison));
  }
  return to_json(
      object.set("predicted", to_value(result.predicted)).set("warnings", list_of(result.warnings)));
}

}  // namespace spillcast
