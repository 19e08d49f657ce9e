#include "executor/samples/network_run.hpp"

#include <algorithm>

namespace spillcast {

NetworkRun::NetworkRun(const Schedule& schedule, DataSet& data, const NetworkOptions& options, Status& status)
    : schedule_(schedule),
      data_(data),
      options_(options),
      status_(status),
      device_(options.open_device(device_status_)),
      binding_(schedule, *device_, nullptr, options.scratch_folder),
      walk_(schedule, *device_, std::bind_front(&NetworkRun::task_of, this)),
      step_seconds_(schedule.phases.size()) {}

NetworkMeasurement NetworkRun::run() {
  result_.device = device_->name();
  try {
    const double start = device_->now();
    load_parameters(options_.parameters, options_.checkpoint, options_.seed, binding_, status_);
    result_.load_seconds = device_->now() - start;
    status_.begin(schedule_.graph->trains() ? "Training" : "Running", options_.steps);
    std::vector<double>& mean = result_.phase_seconds;
    while (result_.steps_done < options_.steps) {
      status_.throw_if_stopped();
      take_step();
      mean.resize(step_seconds_.size());
      const auto counted = static_cast<double>(std::max<std::int64_t>(result_.steps_done, 1));
      for (std::size_t index = 0; index < mean.size(); ++index)
        mean[index] += (step_seconds_[index] - mean[index]) / counted;
      if (!result_.losses.empty()) status_.loss = result_.losses.back();
      status_.done = ++result_.steps_done;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::cancelled) throw;
    result_.cancelled = true;
  }
  conclude();
  walk_.finish(binding_, result_);
  return std::move(result_);
}

void NetworkRun::begin_timing() {
  if (result_.steps_done == std::min<std::int64_t>(options_.steps - 1, 1))
    walk_.record(options_.record_limit, result_);
}

void NetworkRun::run_phase(std::int32_t index) {
  const Phase& phase = schedule_.phases[index];
  // An update always runs to its end, so that the weights are those of a whole step.
  const bool updates = schedule_.operation_of(phase.steps.front()).duty == Duty::update;
  const std::stop_callback pass_on(updates ? std::stop_token() : status_.stop.get_token(),
                                   [this] { device_status_.stop.request_stop(); });
  step_seconds_[index] = walk_.run_phase(index, phase.iterations);
}

std::vector<std::int32_t> NetworkRun::upload_samples(TensorId tensor, std::int64_t first) {
  constexpr std::int64_t most_values = 256 * kib;
  const std::int64_t columns = schedule_.graph->tensors[tensor].columns;
  const std::int64_t most_rows = std::max<std::int64_t>(most_values / columns, 1);
  std::vector<std::int32_t> labels(schedule_.batch.sequences);
  std::vector<float> values;
  for (const Range& home : schedule_.homes) {
    if (home.tensor != tensor) continue;
    const std::int64_t rows = schedule_.batch.sequences_in(home.slice);
    for (std::int64_t row = 0; row < rows; row += most_rows) {
      const std::int64_t in_batch = home.slice * schedule_.batch.slice_size + row;
      const std::int64_t count = std::min(most_rows, rows - row);
      values.resize(count * columns);
      data_.read(first + in_batch, count, values.data(), &labels[in_batch]);
      device_->upload(binding_.address(home) + 4 * row * columns, std::as_bytes(std::span(values)));
    }
  }
  return labels;
}

std::int64_t samples_per_step(const Schedule& schedule) {
  if (!schedule.graph->trains()) return schedule.batch.sequences;
  std::int64_t passes = 0;
  for (const Phase& phase : std::span(schedule.phases).first(schedule.phases.size() - 1))
    passes += phase.iterations;
  return passes * schedule.batch.sequences;
}

NetworkMeasurement execute_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                   Status& status) {
  status.begin("Allocating memory", 1);
  return (schedule.graph->trains() ? train_network : score_network)(schedule, data, options, status);
}

}  // namespace spillcast
