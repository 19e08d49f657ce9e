#include "executor/run/execute.hpp"

#include <algorithm>
#include <array>

#include "executor/run/binding.hpp"

namespace spillcast {
namespace {

constexpr std::int32_t no_token = -1;

/// By step: whether a step of another stream waits for it.
std::vector<bool> awaited_steps(const Phase& phase) {
  std::vector<bool> awaited(phase.steps.size());
  for (const Step& step : phase.steps) {
    for (const Wait& wait : step.waits) {
      if (phase.steps[wait.step].stream != step.stream) awaited[wait.step] = true;
    }
  }
  return awaited;
}

/// The one walk over a schedule: it unrolls each phase and hands the steps to the device in order.
class Walk {
 public:
  Walk(const Schedule& schedule, Device& device, const Binding& binding, const ExecutionOptions& options)
      : schedule_(schedule),
        device_(device),
        binding_(binding),
        options_(options),
        submitted_(schedule.streams.size()) {
    for (const Phase& phase : schedule.phases) {
      passes_ += phase.iterations;
      std::vector<std::string>& names = names_.emplace_back();
      for (const Step& step : phase.steps) names.push_back(step_name(schedule, phase, step));
    }
    const std::int64_t sequences = schedule.batch.sequences;
    chosen_ = reinterpret_cast<std::int32_t*>(device.result_memory(checked_product(4 * passes_, sequences)));
    vocabulary_ = options.keep_logits ? schedule.graph->tensors[schedule.graph->logits].columns : 0;
    logits_ = reinterpret_cast<float*>(device.result_memory(checked_product(4 * vocabulary_, sequences)));
  }

  void warm_up(Status& status) {
    std::int64_t steps = 0;
    for (const Phase& phase : schedule_.phases) steps += std::ssize(phase.steps);
    status.begin("Warming up", steps);
    start_over();
    for (std::int32_t phase = 0; phase < std::ssize(schedule_.phases); ++phase)
      run_phase(phase, 1, nullptr, 0);
  }

  void run(Measurement& result, Status& status) {
    start_over();
    const std::vector<std::int64_t> recorded = recorded_iterations(result);
    std::int64_t steps = 0;
    for (const Phase& phase : schedule_.phases) steps += phase.iterations * std::ssize(phase.steps);
    status.begin("Running", steps);
    origin_ = device_.now();
    StepRecord* records = result.steps.data();
    for (std::int32_t index = 0; index < std::ssize(schedule_.phases); ++index) {
      const Phase& phase = schedule_.phases[index];
      const double start = device_.now();
      run_phase(index, phase.iterations, records, recorded[index]);
      result.phase_seconds.push_back(device_.now() - start);
      records += recorded[index] * std::ssize(phase.steps);
    }
  }

  void collect(Measurement& result) const {
    std::erase_if(result.steps, [](const StepRecord& step) { return step.end == 0; });
    for (StepRecord& step : result.steps) {
      step.start -= origin_;
      step.end -= origin_;
    }
    const std::int64_t sequences = schedule_.batch.sequences;
    result.tokens.resize(sequences);
    for (std::int64_t pass = 0; pass < passes_ && chosen_[(pass + 1) * sequences - 1] != no_token; ++pass) {
      for (std::int64_t row = 0; row < sequences; ++row)
        result.tokens[row].push_back(chosen_[pass * sequences + row]);
    }
    result.logits.assign(logits_, logits_ + sequences * vocabulary_);
  }

  void start_over() {
    pass_ = 0;
    std::fill_n(chosen_, passes_ * schedule_.batch.sequences, no_token);
    for (const Range& home : schedule_.homes) {
      if (home.tensor != schedule_.graph->input) continue;
      Tokens ids;
      for (std::int64_t row = 0; row < schedule_.batch.sequences_in(home.slice); ++row) {
        const Tokens& prompt = options_.prompts[home.slice * schedule_.batch.slice_size + row];
        ids.insert(ids.end(), prompt.begin(), prompt.end());
      }
      device_.upload(binding_.address(home), std::as_bytes(std::span(ids)));
    }
  }

 private:
  /// Makes room for the records, and says how many iterations of each phase get them.
  std::vector<std::int64_t> recorded_iterations(Measurement& result) const {
    std::vector<std::int64_t> counts;
    std::int64_t steps = 0;
    for (const Phase& phase : schedule_.phases) {
      const std::int64_t room = (options_.record_limit - steps) / std::ssize(phase.steps);
      const bool records = result.all_recorded && options_.record_limit > 0;
      counts.push_back(records ? std::clamp<std::int64_t>(room, 1, phase.iterations) : 0);
      steps += counts.back() * std::ssize(phase.steps);
      result.all_recorded &= counts.back() == phase.iterations;
    }
    result.steps.resize(steps);
    return counts;
  }

  void run_phase(std::int32_t index, std::int64_t iterations, StepRecord* records, std::int64_t recorded) {
    const Phase& phase = schedule_.phases[index];
    // Each step's ticket in the last two iterations, by the iteration's parity.
    std::array<std::vector<Ticket>, 2> tickets;
    const std::vector<bool> awaited = awaited_steps(phase);
    tickets.fill(std::vector<Ticket>(phase.steps.size()));
    for (std::int64_t iteration = 0; iteration < iterations; ++iteration, ++pass_) {
      for (std::int32_t number = 0; number < std::ssize(phase.steps); ++number) {
        const Step& step = phase.steps[number];
        Order order{.stream = step.stream,
                    .task = binding_.task_of(phase, step, iteration),
                    .name = names_[index][number],
                    .layer = schedule_.operation_of(step).layer,
                    .awaited = awaited[number]};
        if (step.kind == StepKind::compute && schedule_.operation_of(step).kind == OperationKind::custom) {
          order.task = custom_call(phase, step);
        }
        if (auto* compute = std::get_if<Compute>(&order.task)) keep_results(*compute, step);
        for (const Wait& wait : step.waits) {
          if (wait.iterations_back <= iteration)
            order.waits.push_back(tickets[(iteration - wait.iterations_back) % 2][wait.step]);
        }
        if (iteration < recorded) {
          order.record = records++;
          *order.record = {.phase = index, .step = number, .iteration = iteration};
        }
        tickets[iteration % 2][number] = {step.stream, ++submitted_[step.stream]};
        device_.submit(std::move(order));
      }
    }
    device_.drain();
  }

  Call custom_call(const Phase& phase, const Step& step) const {
    return [this, data = binding_.address(phase.reads(step)[0]), &step](void* native_stream) {
      options_.custom(data, step.tile, native_stream);
    };
  }

  void keep_results(Compute& compute, const Step& step) const {
    const auto* argmax = std::get_if<kernels::Argmax>(&compute.kernel);
    if (argmax == nullptr) return;
    const auto keep = [&](const auto* from, auto* to, std::int64_t count) {
      compute.results.push_back(
          {reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to), 4 * count});
    };
    const std::int64_t first = step.slice * schedule_.batch.slice_size;
    keep(argmax->ids, chosen_ + pass_ * schedule_.batch.sequences + first, argmax->x.rows);
    if (pass_ > 0 || vocabulary_ == 0) return;
    for (std::int64_t row = 0; row < argmax->x.rows; ++row)
      keep(argmax->x.row(row), logits_ + (first + row) * vocabulary_, vocabulary_);
  }

  const Schedule& schedule_;
  Device& device_;
  const Binding& binding_;
  const ExecutionOptions& options_;
  std::vector<std::vector<std::string>> names_;
  std::vector<std::int64_t> submitted_;
  std::int64_t passes_ = 0;
  std::int64_t pass_ = 0;
  /// [pass][sequence]
  std::int32_t* chosen_;
  /// 0 where logits are not kept.
  std::int64_t vocabulary_;
  float* logits_;
  double origin_ = 0;
};

}  // namespace

Measurement execute(const Schedule& schedule, Device& device, const WeightFiles& weights,
                    const ExecutionOptions& options, Status& status) {
  check_executable(schedule, "");
  check_prompts(schedule, options.prompts, "");
  Measurement result{device.name()};
  const Binding binding(schedule, device, weights, options.scratch_folder);
  Walk walk(schedule, device, binding, options);
  walk.start_over();
  try {
    const double start = device.now();
    binding.load_weights(status);
    result.load_seconds = device.now() - start;
    // A caller's kernel must see each chunk only once.
    if (device.needs_warm_up() && !options.custom) walk.warm_up(status);
    walk.run(result, status);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) throw;
    result.cancelled = true;
  }
  result.repairs = device.complete_records();
  walk.collect(result);
  result.warnings = device.warnings();
  for (const DirectFile* file : {&weights.files().front(), binding.scratch_file()}) {
    if (file != nullptr && !file->is_direct()) result.warnings.push_back(page_cache_warning(*file));
  }
  return result;
}

}  // namespace spillcast
