#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "executor/samples/network_run.hpp"

namespace spillcast {
namespace {

constexpr double seconds_between_saves = 60;

class TrainingRun final : public NetworkRun {
 public:
  using NetworkRun::NetworkRun;

 private:
  Task task_of(const Phase& phase, const Step& step, std::int64_t iteration) override {
    const std::int64_t rows = schedule_.batch.sequences;
    const std::int64_t pass = passes_done_ + iteration;
    if (step.kind == StepKind::feed) {
      auto* samples = reinterpret_cast<float*>(binding_.address(phase.writes(step)[0]));
      auto* labels = reinterpret_cast<std::int32_t*>(binding_.address(phase.writes(step)[1]));
      const std::int64_t first = result_.steps_done * samples_ + (pass + 1) * rows;
      return Call([&data = data_, first, rows, samples, labels](void* /*stream*/) {
        data.read(first, rows, samples, labels);
      });
    }
    Task task = binding_.task_of(phase, step, iteration, {result_.steps_done + 1, pass == 0});
    if (step.kind == StepKind::compute && schedule_.operation_of(step).kind == OperationKind::cross_entropy) {
      std::get<Compute>(task).results.push_back({binding_.address(phase.writes(step)[1]),
                                                 reinterpret_cast<std::byte*>(losses_ + pass * rows),
                                                 4 * rows});
    }
    return task;
  }

  void take_step() override {
    if (result_.steps_done == 0) upload_first_batch();
    const bool due = options_.save_every > 0 ? result_.steps_done % options_.save_every == 0
                                             : device_->now() - last_saved_ > seconds_between_saves;
    if (due) save();
    begin_timing();
    const auto update = static_cast<std::int32_t>(schedule_.phases.size() - 1);
    passes_done_ = 0;
    for (std::int32_t index = 0; index < update; ++index) {
      run_phase(index);
      passes_done_ += schedule_.phases[index].iterations;
    }
    const double loss = std::accumulate(losses_, losses_ + samples_, 0.0) / static_cast<double>(samples_);
    if (!std::isfinite(loss)) throw diverged();
    // A stop that came as the last pass ended has reached the device, which would break off the update.
    device_status_.throw_if_stopped();
    run_phase(update);
    result_.losses.push_back(loss);
  }

  void conclude() override { save(); }

  /// Each pass fetches the micro-batch after its own.
  void upload_first_batch() {
    const std::vector<Operand>& next = schedule_.graph->operations.front().inputs;
    const std::vector<std::int32_t> labels = upload_samples(next[0].tensor, 0);
    for (const Range& home : schedule_.homes) {
      if (home.tensor == next[1].tensor)
        device_->upload(binding_.address(home), std::as_bytes(std::span(labels)));
    }
  }

  void save() {
    if (options_.save.empty() || result_.steps_done == result_.saved_step) return;
    save_parameters(options_.parameters, binding_, options_.save, result_.steps_done);
    result_.saved_step = result_.steps_done;
    last_saved_ = device_->now();
  }

  Error diverged() const {
    std::string cause = "the loss is not finite, so training stopped";
    if (result_.saved_step > 0)
      cause += fmt::format("; {} holds the weights of step {}", printable(options_.save), result_.saved_step);
    return failure(fmt::format("step {}", result_.steps_done + 1), cause,
                   result_.steps_done == 0
                       ? "Check the data and the starting weights for NaN and for huge values."
                       : "Lower job.learning_rate, scale the data to about 1, and check it for NaN.");
  }

  std::int64_t samples_ = samples_per_step(schedule_);
  /// Of each sample of the step.
  float* losses_ = reinterpret_cast<float*>(device_->result_memory(4 * samples_));
  /// In the step's earlier phases.
  std::int64_t passes_done_ = 0;
  double last_saved_ = device_->now();
};

}  // namespace

NetworkMeasurement train_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                 Status& status) {
  return TrainingRun(schedule, data, options, status).run();
}

}  // namespace spillcast
