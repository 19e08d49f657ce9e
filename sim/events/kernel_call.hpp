#pragma once

#include "sim/machine/machine.hpp"
#include "sim/machine/measured_kernels.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// One run of a compute step, and the shapes of its kernels.
struct KernelCall {
  KernelCall(const Schedule& whole, const Machine& hardware, const Phase& loop, const Step& computed,
             std::int64_t index);

  const Schedule& schedule;
  const Machine& machine;
  const Phase& phase;
  const Step& step;
  std::int64_t iteration;
  const Operation& operation;
  const Tensor& result;
  std::int64_t sequences;
  std::int64_t rows;
  /// Null on the CPU.
  const Gpu* gpu;

  GemmShape gemm() const;
  AttentionShape attention() const;
  /// Scores that are not fused are written, read and written by the softmax, and read again.
  ElementwiseShape score_passes() const;
  ElementwiseShape elementwise() const;

  /// Of a tuned kernel on the step's processor.
  KernelTime time_of(const GemmShape& shape) const;
  KernelTime time_of(const AttentionShape& shape) const;
  KernelTime time_of(const ElementwiseShape& shape) const;
  /// The kernel model comes from short timings. Over a whole pass, part of the power limit goes to the card
  /// itself.
  KernelTime sustained_time_of(const GemmShape& shape) const;
  /// Of the whole operation, done that way.
  KernelTime tuned_time() const;
  /// `modelled`, or what the machine's profile has at that point. There must be a profile.
  KernelTime as_measured(const KernelTime& modelled, const KernelPoint& point) const;
};

}  // namespace spillcast
