#pragma once

#include "executor/devices/cuda_plugin.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

struct ThisGpu {
  /// With the catalogue's sheet, if `listed`.
  CudaCard card;
  bool listed = false;
};

/// The card to use, or none for the CPU. Asked for `cuda` it throws what is wrong. Asked for nothing, it
/// passes over a card that cannot be used, with a warning.
std::optional<ThisGpu> choose_gpu(std::optional<DeviceKind> asked, std::vector<std::string>& warnings);

/// Fills in the card where the scenario is silent, and holds the budget to what is free.
void describe_gpu(const ThisGpu& gpu, MachineSpec& machine);

}  // namespace spillcast
