#pragma once

#include <functional>

#include "executor/run/execute.hpp"
#include "executor/samples/data_set.hpp"
#include "executor/samples/parameters.hpp"

namespace spillcast {

struct NetworkOptions {
  /// With the schedule's memories, buffers and streams.
  std::function<std::unique_ptr<Device>(Status&)> open_device;
  std::vector<Parameter> parameters;
  /// The weights to start from. With no files, they are seeded random ones.
  Checkpoint checkpoint;
  std::uint64_t seed = 0;
  /// Optimizer steps, or batches of a forward job.
  std::int64_t steps = 1;
  /// Training writes its weights here when it ends or is stopped, and every `save_every` steps, or every
  /// minute if that is 0.
  std::string save;
  std::int64_t save_every = 0;
  /// A forward job writes each sample's outputs here.
  std::string logits;
  /// As in `ExecutionOptions`. One step is recorded: the second, if there is one.
  std::int64_t record_limit = 0;
  std::string scratch_folder;
};

/// Its `phase_seconds` are the mean of a step. The first step warms up, and counts only if it is the only
/// one.
struct NetworkMeasurement : Measurement {
  std::int64_t steps_done = 0;
  /// The mean cross-entropy of each step's samples, where they have labels.
  std::vector<double> losses;
  /// Of a forward job: how many samples with labels it saw, and how many of them it got right.
  std::int64_t scored = 0;
  std::int64_t correct = 0;
  /// The step after which the weights were last saved, or 0.
  std::int64_t saved_step = 0;
};

/// The samples that one run of the schedule takes.
std::int64_t samples_per_step(const Schedule& schedule);

/// Runs a network's schedule, which has passed `check_executable`, again and again over a data set. Stopping
/// is not an error. A loss that is not finite is a failure.
NetworkMeasurement execute_network(const Schedule& schedule, DataSet& data, const NetworkOptions& options,
                                   Status& status);

}  // namespace spillcast
