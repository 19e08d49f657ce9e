#pragma once

#include <span>

#include "kernels/kernel.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// One iteration of a compute step, with the address of each of its ranges: the reads, then the writes.
struct BoundStep {
  const Schedule& schedule;
  const Phase& phase;
  const Step& step;
  std::int64_t iteration;
  std::span<std::byte* const> addresses;
  const float* rotary_frequencies;
};

kernels::Kernel kernel_of(const BoundStep& bound);

}  // namespace spillcast
