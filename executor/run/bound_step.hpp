#pragma once

#include <span>

#include "executor/task.hpp"
#include "sim/schedule/schedule.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {

/// Where a pass stands in training.
struct TrainingClock {
  /// Optimizer steps count from one.
  std::int64_t step = 1;
  /// It is the step's first micro-batch.
  bool first_pass = true;
};

/// One iteration of a compute step, with the address of each of its ranges: the reads, then the writes.
struct BoundStep {
  const Schedule& schedule;
  const Phase& phase;
  const Step& step;
  std::int64_t iteration;
  std::span<std::byte* const> addresses;
  const float* rotary_frequencies;
  TrainingClock clock;

  std::byte* read(std::size_t index) const { return addresses[index]; }
  std::byte* written(std::size_t index) const { return addresses[step.read_count + index]; }
  kernels::Input in(std::size_t index) const {
    return view<const float>(schedule.operation_of(step).inputs[index], read(index));
  }
  kernels::Output out(std::size_t index) const {
    return view<float>(schedule.operation_of(step).outputs[index], written(index));
  }

  template <class Element>
  kernels::Matrix<Element> view(const Operand& operand, std::byte* address) const {
    const Tensor& tensor = schedule.graph->tensors[operand.tensor];
    return {reinterpret_cast<Element*>(address) + operand.first_column,
            rows_of(tensor, schedule.batch.sequences_in(step.slice), phase.tokens), operand.columns,
            tensor.columns};
  }
};

/// The kernels that compute a step.
Compute compute_of(const BoundStep& bound);
/// The same for the kinds that only a network of samples has, and for all of a backward pass.
Compute network_compute_of(const BoundStep& bound);

}  // namespace spillcast
