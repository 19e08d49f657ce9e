#pragma once

#include "executor/run/walk.hpp"
#include "executor/samples/execute_network.hpp"

namespace spillcast {

/// What training and a forward job share: a device with the weights loaded, and the timing of each step.
class NetworkRun {
 public:
  NetworkRun(const Schedule& schedule, DataSet& data, const NetworkOptions& options, Status& status);
  virtual ~NetworkRun() = default;

  NetworkMeasurement run();

 protected:
  virtual Task task_of(const Phase& phase, const Step& step, std::int64_t iteration) = 0;
  /// Takes step `result_.steps_done`, through `begin_timing` and `run_phase`.
  virtual void take_step() = 0;
  /// After the last step, also of a run that was stopped.
  virtual void conclude() = 0;

  void begin_timing();
  void run_phase(std::int32_t index);
  /// Reads the samples from `first` on into the homes of a tensor, slice by slice. Returns their labels.
  std::vector<std::int32_t> upload_samples(TensorId tensor, std::int64_t first);

  const Schedule& schedule_;
  DataSet& data_;
  const NetworkOptions& options_;
  Status& status_;
  /// The device writes into its records until it is closed, so this comes before it.
  NetworkMeasurement result_;
  /// A request to stop reaches the device only through `run_phase`.
  Status device_status_;
  std::unique_ptr<Device> device_;
  Binding binding_;
  Walk walk_;

 private:
  std::vector<double> step_seconds_;
};

NetworkMeasurement train_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                 Status& status);
NetworkMeasurement score_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                 Status& status);

}  // namespace spillcast
