#pragma once

#include <memory>

#include "sim/machine/machine.hpp"
#include "sim/model/training/training_graph.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// One optimizer step as one rank runs it, before anything is placed.
struct TrainingStep {
  /// With a graph, a batch and a program, and nothing else yet.
  Schedule blank;
  std::int64_t tokens = 1;
  std::int64_t passes = 1;
  /// Each rank updates only its own part of every weight.
  bool sharded = false;
  /// By operation, its time when alone. They say how early a copy must start.
  std::vector<double> seconds;

  const Graph& graph() const { return *blank.graph; }
  std::int64_t ranks() const { return std::int64_t{blank.execution.ranks} * blank.execution.nodes; }
  Bytes bytes_of(TensorId tensor) const;
  /// The same step, in which the backward pass finds only the `kept` tensors.
  TrainingStep recomputing(const std::vector<bool>& kept) const;
};

/// `Tensor::is_weight` also holds for gradients and the optimizer's states.
inline bool is_model_weight(const Tensor& tensor) {
  return tensor.role == Role::weight || tensor.role == Role::expert;
}

/// The micro-batches that divide a rank's samples into equal passes, smallest first.
std::vector<std::int64_t> divisors_of(std::int64_t samples);

/// What `job.kernels` says, or else what such a job is mostly run with.
JobKernels job_kernels(const Job& job, const Graph& forward, const Machine& machine);

/// Every GPU of every machine is a rank. `seconds` is left empty. Throws bad input for a job that cannot
/// be trained, or whose batch does not divide into equal passes.
TrainingStep training_step(const Graph& forward, const Job& job, const Machine& machine, bool sharded);

}  // namespace spillcast
