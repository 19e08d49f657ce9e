#include "api/detail/describe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/detail/describe_training.hpp"
#include "api/flags.hpp"
#include "base/text.hpp"
#include "sim/events/paging.hpp"
#include "sim/forecast/remedies.hpp"
#include "sim/schedule/schedule_trace.hpp"

namespace spillcast {
namespace {

/// "rtx-4090", or "CPU (8 cores)".
std::string processor_name(const Machine& machine) {
  const std::string machines = machine.nodes > 1 ? fmt::format("{} machines of ", machine.nodes) : "";
  std::vector<std::string> names;
  names.reserve(machine.gpus.size());
  for (const Accelerator& card : machine.gpus) names.push_back(card.gpu.name);
  if (names.size() > 1 && std::ranges::count(names, names[0]) == std::ssize(names)) {
    return fmt::format("{}{} x {}", machines, names.size(), names[0]);
  }
  if (!names.empty()) return machines + join(names, " + ");
  return fmt::format("{}CPU ({} core{})", machines, machine.cpu.cores, machine.cpu.cores == 1 ? "" : "s");
}

std::string batch_text(const Situation& situation) {
  const Job& job = situation.scenario.job;
  if (job.sequence > 0) return fmt::format("{} x {} tokens", job.batch, job.sequence);
  const Graph& graph = situation.model->graph;
  const ImageShape& image = graph.tensors[graph.input].image;
  const char* plural = job.batch == 1 ? "" : "s";
  if (image.height <= 1) return fmt::format("{} sample{}", job.batch, plural);
  return fmt::format("{} image{} of {} x {}", job.batch, plural, image.height, image.width);
}

std::string subject_of(const Situation& situation) {
  const Machine& machine = situation.machine();
  const Job& job = situation.scenario.job;
  const std::optional<Bytes> budget =
      machine.gpus.empty() || machine.unified() ? machine.ram.budget : machine.gpus.front().memory.budget;
  const std::string memory = budget ? fmt::format("a budget of {}", format_size(*budget))
                                    : fmt::format("{} of RAM", format_size(machine.ram.total));
  const std::string work = job.kind == JobKind::train ? training_work(situation)
                           : job.kind == JobKind::forward
                               ? "a forward pass over " + batch_text(situation)
                               : fmt::format("{} x {} tokens in, {} out", job.batch, job.prompt, job.output);
  const std::optional<TypedName>& engine = situation.scenario.engine.name;
  return fmt::format("{} ({}){} on {} with {}: {}", situation.model->name, situation.model->weights,
                     engine ? " in " + engine->text : "", processor_name(machine), memory, work);
}

std::vector<Share> shares_of(const ResourceSeconds& seconds, double total) {
  std::vector<Share> shares;
  shares.reserve(resource_count);
  for (std::size_t index = 0; index < resource_count; ++index) {
    shares.push_back(
        {std::string(names_of(Resource{})[index]), std::min(1.0, seconds.values[index] / total)});
  }
  return shares;
}

void add_job_assumptions(const Situation& situation, std::vector<std::string>& sentences) {
  const Scenario& scenario = situation.scenario;
  const Job& job = scenario.job;
  if (job.kind != JobKind::generate && job.sequence > 0 && !scenario.given("job.sequence")) {
    sentences.push_back(fmt::format("Each sample has {} tokens (job.sequence).", job.sequence));
  }
  if (job.kind == JobKind::forward && job.sequence == 0) {
    sentences.emplace_back(
        "The batch is already in the fastest memory, and each operation is a kernel of its own.");
  }
  if (job.kind == JobKind::generate && !scenario.given("job.prompt")) {
    sentences.push_back(fmt::format("The prompt has {} tokens (job.prompt).", job.prompt));
  }
  if (job.kind == JobKind::generate && !scenario.given("job.output")) {
    sentences.push_back(fmt::format("{} tokens are written (job.output).", job.output));
  }
  if (!scenario.given("model.weights") && situation.model->checkpoint.files.empty()) {
    sentences.push_back(fmt::format("The weights are {} (model.weights).", situation.model->weights));
  }
}

void add_plan_assumptions(const Situation& situation, const Forecast& forecast,
                          std::vector<std::string>& sentences) {
  const Scenario& scenario = situation.scenario;
  const auto has_stream = [&](StreamKind kind) {
    return std::ranges::find(forecast.schedule.streams, kind, &Stream::kind) !=
           forecast.schedule.streams.end();
  };
  if (lower_case(scenario.model.name.text).find("gguf") != std::string::npos) {
    sentences.emplace_back("This is spillcast's own schedule. For llama.cpp's, add --engine llama.cpp.");
  }
  if (!scenario.plan.weights) {
    sentences.emplace_back("With no shares for the weights, the fastest tier fills first (plan.weights).");
  }
  const auto is_large_scratch = [&](const Buffer& buffer) {
    const std::optional<Bytes> capacity = forecast.schedule.memories[buffer.memory].capacity;
    return buffer.use == BufferUse::scratch && capacity && buffer.bytes > *capacity / 10;
  };
  if (scenario.job.prompt > 1 && scenario.job.output > 1 &&
      std::ranges::any_of(forecast.schedule.buffers, is_large_scratch)) {
    sentences.emplace_back(
        "The prompt is read in one pass, whose activations hold their room while decoding too. "
        "To see decoding alone, set job.prompt to 0 and job.depth to its length.");
  }
  if (has_stream(StreamKind::load) && !scenario.given("plan.host_memory")) {
    sentences.emplace_back("Spilled data is held in pinned RAM (plan.host_memory).");
  }
  const bool streams = forecast.total().critical[Resource::link] > forecast.total().seconds / 2 &&
                       has_stream(StreamKind::load);
  if (streams && !scenario.given("plan.spilled_compute")) {
    sentences.emplace_back(
        "Spilled weights are copied to the GPU, not computed on the CPU (plan.spilled_compute).");
  }
  if (scenario.plan.attention_compute == ComputeSide::cpu && scenario.job.prompt > 1 &&
      has_stream(StreamKind::gpu)) {
    sentences.emplace_back(
        "The CPU does attention while decoding; the prompt's stays with its layer's other work.");
  }
}

std::vector<std::string> assumptions_of(const Situation& situation, const Forecast& forecast) {
  std::vector<std::string> sentences;
  if (const std::vector<std::string>& detected = situation.scenario.detected; !detected.empty()) {
    sentences.push_back("Read from this machine: " + join(detected, ", ") + ".");
  }
  for (const MachineDefault& taken : situation.built.defaults) {
    if (mattered(taken.aspect, situation, forecast)) sentences.push_back(taken.sentence);
  }
  if (!situation.scenario.machine.peer_link && situation.machine().gpus.size() > 1 &&
      forecast.total().meters[Meter::peer] > 0) {
    const bool could_link = situation.machine().gpus.front().gpu.nvlink_bytes_per_s > 0;
    sentences.push_back(fmt::format("The GPUs are taken to exchange data through RAM{} (machine.peer_link).",
                                    could_link ? ", though they can have NVLink" : ""));
  }
  add_job_assumptions(situation, sentences);
  if (forecast.schedule.training) add_training_assumptions(situation, forecast, sentences);
  if (!situation.scenario.engine.name && !forecast.schedule.training)
    add_plan_assumptions(situation, forecast, sentences);
  sentences.insert(sentences.end(), forecast.assumptions.begin(), forecast.assumptions.end());
  return sentences;
}

/// Skewed routing makes too little RAM look almost free, and people buy RAM by this answer.
void warn_of_paged_experts(const Forecast& forecast, std::vector<std::string>& warnings) {
  const Schedule& schedule = forecast.schedule;
  if (forecast.timing_of("decode") == nullptr || forecast.total().meters[Meter::disk_read] == 0) return;
  const Paging paging(schedule, schedule.phases.back());
  for (BufferId id = 0; id < std::ssize(schedule.buffers); ++id) {
    const double absent = paging.overflow_share(id);
    if (schedule.buffers[id].role != Role::expert || paging.miss_share(id) >= absent * 3 / 4) continue;
    warnings.push_back(fmt::format(
        "RAM lacks room for {:.0f}% of its weights. The most used experts are taken to stay cached, so only "
        "{:.1f}% of uses wait for the disk. A cold cache or a change of subject is slower",
        100 * absent, 100 * paging.miss_share(id)));
    return;
  }
}

std::vector<std::string> warnings_of(const Situation& situation, const Forecast& forecast) {
  std::vector<std::string> warnings;
  for (const auto* source : {&situation.scenario.warnings, &situation.built.warnings,
                             &situation.model->warnings, &forecast.warnings}) {
    warnings.insert(warnings.end(), source->begin(), source->end());
  }
  std::int64_t reached = 0;
  for (const Phase& phase : forecast.schedule.phases)
    reached = std::max(reached, phase.past(forecast.schedule.training ? 1 : phase.iterations));
  warn_of_paged_experts(forecast, warnings);
  if (forecast.schedule.training) add_training_warnings(situation, forecast, warnings);
  if (situation.model->context > 0 && reached > situation.model->context) {
    warnings.push_back(fmt::format("the job reaches position {}, but the model was trained for {}", reached,
                                   situation.model->context));
  }
  return warnings;
}

std::vector<Remedy> remedies_of(const Situation& situation, const Forecast& forecast) {
  std::vector<Remedy> remedies;
  for (const Change& change : changes_that_fit(situation, forecast)) {
    std::vector<Setting> settings;
    settings.reserve(change.settings.size());
    for (const KeyValue& setting : change.settings) settings.push_back({setting.key, setting.value});
    remedies.push_back({change.description, set_flags(settings)});
  }
  return remedies;
}

void describe_ranges(const Situation& situation, const Account& total, Prediction& prediction) {
  prediction.range_basis = range_basis(situation);
  prediction.unvalidated =
      !engine_name(situation.scenario).empty() && evidence_for(situation.scenario).rows == 0;
  MissingFact fact = most_useful_fact(situation, total);
  prediction.narrowing_key = std::move(fact.key);
  prediction.narrowing_fact = std::move(fact.sentence);
}

}  // namespace

std::vector<Figure> to_figures(const std::vector<Estimate>& estimates) {
  std::vector<Figure> figures;
  figures.reserve(estimates.size());
  for (const Estimate& estimate : estimates) {
    figures.push_back({std::string(estimate.key), estimate.value, estimate.low, estimate.high});
  }
  return figures;
}

std::size_t longest_phase(const Forecast& forecast) {
  const auto seconds = [](const PhaseTiming& timing) { return timing.total.seconds; };
  return std::ranges::max_element(forecast.timings, {}, seconds) - forecast.timings.begin();
}

Trace predicted_trace(const Situation& situation, const Forecast& forecast, std::int64_t step_limit) {
  const Unrolled unrolled = simulate_unrolled(forecast.schedule, situation.machine(), step_limit);
  Trace trace = trace_of(forecast.schedule, situation.machine(), unrolled.steps);
  trace.info() = {.title = subject_of(situation),
                  .origin = TraceOrigin::predicted,
                  .device = processor_name(situation.machine()),
                  .truncated = unrolled.truncated};
  return trace;
}

Prediction describe_briefly(const Situation& situation, const Forecast& forecast) {
  Prediction prediction{.fits = forecast.fits,
                        .subject = subject_of(situation),
                        .figures = to_figures(figures_of(situation, forecast)),
                        .memory = memory_uses(situation, forecast),
                        .assumptions = assumptions_of(situation, forecast),
                        .warnings = warnings_of(situation, forecast)};
  prediction.verdict = verdict_of(situation, forecast, prediction.memory);
  if (situation.scenario.job.kind == JobKind::generate) {
    const auto longest = static_cast<double>(max_context(situation, forecast));
    prediction.figures.push_back({"max_context", longest, longest, longest});
  }
  if (!forecast.fits) return prediction;
  const Account total = forecast.total();
  describe_ranges(situation, total, prediction);
  prediction.bottleneck = name_of(bottleneck_of(total));
  prediction.reason = reason_of(situation, forecast);
  prediction.busy = shares_of(total.busy, total.seconds);
  prediction.critical_path = shares_of(total.critical, total.seconds);
  return prediction;
}

Prediction describe(const Situation& situation, const Forecast& forecast) {
  Prediction prediction = describe_briefly(situation, forecast);
  if (forecast.fits) {
    prediction.sketch = sketch_of(forecast);
  } else {
    prediction.remedies = remedies_of(situation, forecast);
  }
  return prediction;
}

}  // namespace spillcast
