#pragma once

#include "sim/machine/machine.hpp"
#include "sim/scenario/plan.hpp"

namespace spillcast {

/// The machine that a plan may fill: `plan.margin` is gone from each GPU and from RAM.
inline Machine less_margin(Machine machine, const Plan& plan) {
  const auto shrink = [margin = plan.margin.value_or(0)](Capacity& capacity) {
    capacity.other_programs += margin;
    if (capacity.budget) *capacity.budget -= margin;
  };
  shrink(machine.ram);
  for (Accelerator& accelerator : machine.gpus) shrink(accelerator.memory);
  return machine;
}

}  // namespace spillcast
