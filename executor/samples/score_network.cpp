// A forward job: it keeps each sample's outputs, and scores them where there are labels.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "executor/samples/network_run.hpp"

namespace spillcast {
namespace {

double cross_entropy_of(std::span<const float> logits, std::int32_t label) {
  const double top = std::ranges::max(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - top);
  return std::log(total) + top - logits[label];
}

class ForwardRun final : public NetworkRun {
 public:
  ForwardRun(const Schedule& schedule, DataSet& data, const NetworkOptions& options, Status& status)
      : NetworkRun(schedule, data, options, status) {
    if (data.size() > 0) samples_ = std::min(samples_, data.size());
    if (!options.logits.empty()) file_.emplace(options.logits, samples_, classes_);
  }

 private:
  Task task_of(const Phase& phase, const Step& step, std::int64_t iteration) override {
    Task task = binding_.task_of(phase, step, iteration);
    if (step.kind != StepKind::compute || phase.writes(step)[0].tensor != schedule_.graph->logits)
      return task;
    // After each tile the rows are copied whole, and so they are complete after the last.
    std::get<Compute>(task).results.push_back(
        {binding_.address(phase.writes(step)[0]),
         reinterpret_cast<std::byte*>(logits_ + step.slice * schedule_.batch.slice_size * classes_),
         4 * schedule_.batch.sequences_in(step.slice) * classes_});
    return task;
  }

  /// A last batch that is short is filled up with the first samples, whose outputs are dropped.
  void take_step() override {
    const std::int64_t first = result_.steps_done * batch_;
    const std::vector<std::int32_t> labels = upload_samples(schedule_.graph->input, first);
    begin_timing();
    run_phase(0);
    const std::int64_t count = std::min(batch_, samples_ - first);
    if (file_) file_->write({logits_, static_cast<std::size_t>(count * classes_)});
    if (!data_.has_labels()) return;
    double loss = 0;
    for (std::int64_t row = 0; row < count; ++row) {
      const std::span<const float> logits(logits_ + row * classes_, classes_);
      loss += cross_entropy_of(logits, labels[row]);
      if (!std::isfinite(loss)) {
        throw failure(fmt::format("sample {}", first + row), "its loss is not finite",
                      "Check the data and the weights for NaN and for huge values.");
      }
      result_.correct += std::ranges::max_element(logits) - logits.begin() == labels[row] ? 1 : 0;
    }
    result_.scored += count;
    result_.losses.push_back(loss / static_cast<double>(count));
  }

  void conclude() override {
    if (file_ && !result_.cancelled) file_->commit();
  }

  std::int64_t batch_ = schedule_.batch.sequences;
  std::int64_t samples_ = checked_product(options_.steps, batch_);
  std::int64_t classes_ = schedule_.graph->tensors[schedule_.graph->logits].columns;
  float* logits_ = reinterpret_cast<float*>(device_->result_memory(4 * batch_ * classes_));
  std::optional<NpyWriter> file_;
};

}  // namespace

NetworkMeasurement score_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                 Status& status) {
  return ForwardRun(schedule, data, options, status).run();
}

}  // namespace spillcast
