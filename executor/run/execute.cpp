#include "executor/run/execute.hpp"

#include <algorithm>
#include <functional>

#include "executor/run/walk.hpp"

namespace spillcast {
namespace {

constexpr std::int32_t no_token = -1;

/// The prompts that go in, and the tokens and logits that come out.
class TokenRun {
 public:
  TokenRun(const Schedule& schedule, Device& device, const Binding& binding, const ExecutionOptions& options)
      : schedule_(schedule), device_(device), binding_(binding), options_(options) {
    for (const Phase& phase : schedule.phases) {
      first_passes_.push_back(passes_);
      passes_ += phase.iterations;
    }
    const std::int64_t sequences = schedule.batch.sequences;
    chosen_ = reinterpret_cast<std::int32_t*>(device.result_memory(checked_product(4 * passes_, sequences)));
    vocabulary_ = options.keep_logits ? schedule.graph->tensors[schedule.graph->logits].columns : 0;
    logits_ = reinterpret_cast<float*>(device.result_memory(checked_product(4 * vocabulary_, sequences)));
  }

  Task task_of(const Phase& phase, const Step& step, std::int64_t iteration) const {
    if (step.kind == StepKind::compute && schedule_.operation_of(step).kind == OperationKind::custom)
      return custom_call(phase, step);
    Task task = binding_.task_of(phase, step, iteration);
    if (auto* compute = std::get_if<Compute>(&task))
      keep_results(*compute, step, first_passes_[&phase - schedule_.phases.data()] + iteration);
    return task;
  }

  void collect(Measurement& result) const {
    const std::int64_t sequences = schedule_.batch.sequences;
    result.tokens.resize(sequences);
    for (std::int64_t pass = 0; pass < passes_ && chosen_[(pass + 1) * sequences - 1] != no_token; ++pass) {
      for (std::int64_t row = 0; row < sequences; ++row)
        result.tokens[row].push_back(chosen_[pass * sequences + row]);
    }
    result.logits.assign(logits_, logits_ + sequences * vocabulary_);
  }

  void start_over() {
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
  Call custom_call(const Phase& phase, const Step& step) const {
    return [this, data = binding_.address(phase.reads(step)[0]), &step](void* native_stream) {
      options_.custom(data, step.tile, native_stream);
    };
  }

  void keep_results(Compute& compute, const Step& step, std::int64_t pass) const {
    const auto* argmax = std::get_if<kernels::Argmax>(&compute.kernel);
    if (argmax == nullptr) return;
    const auto keep = [&](const auto* from, auto* to, std::int64_t count) {
      compute.results.push_back(
          {reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to), 4 * count});
    };
    const std::int64_t first = step.slice * schedule_.batch.slice_size;
    keep(argmax->ids, chosen_ + pass * schedule_.batch.sequences + first, argmax->x.rows);
    if (pass > 0 || vocabulary_ == 0) return;
    for (std::int64_t row = 0; row < argmax->x.rows; ++row)
      keep(argmax->x.row(row), logits_ + (first + row) * vocabulary_, vocabulary_);
  }

  const Schedule& schedule_;
  Device& device_;
  const Binding& binding_;
  const ExecutionOptions& options_;
  std::vector<std::int64_t> first_passes_;
  std::int64_t passes_ = 0;
  /// [pass][sequence]
  std::int32_t* chosen_;
  /// 0 where logits are not kept.
  std::int64_t vocabulary_;
  float* logits_;
};

}  // namespace

Measurement execute(const Schedule& schedule, Device& device, const WeightFiles& weights,
                    const ExecutionOptions& options, Status& status) {
  check_executable(schedule, "");
  check_prompts(schedule, options.prompts, "");
  Measurement result{device.name()};
  const Binding binding(schedule, device, &weights, options.scratch_folder);
  TokenRun tokens(schedule, device, binding, options);
  Walk walk(schedule, device, std::bind_front(&TokenRun::task_of, &tokens));
  tokens.start_over();
  try {
    const double start = device.now();
    binding.load_weights(status);
    result.load_seconds = device.now() - start;
    // A caller's kernel must see each chunk only once.
    if (device.needs_warm_up() && !options.custom) {
      walk.warm_up(status);
      tokens.start_over();
    }
    std::int64_t steps = 0;
    for (const Phase& phase : schedule.phases) steps += phase.iterations * std::ssize(phase.steps);
    status.begin("Running", steps);
    walk.record(options.record_limit, result);
    for (std::int32_t index = 0; index < std::ssize(schedule.phases); ++index)
      result.phase_seconds.push_back(walk.run_phase(index, schedule.phases[index].iterations));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) throw;
    result.cancelled = true;
  }
  walk.finish(binding, result);
  tokens.collect(result);
  return result;
}

}  // namespace spillcast
