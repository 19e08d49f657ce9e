#pragma once

#include <optional>

#include "executor/device.hpp"
#include "sim/machine/gpu.hpp"

namespace spillcast {

/// The card that CUDA lists first.
struct CudaCard {
  /// From its attributes, under the driver's name. Rates of tensor cores are not among those.
  Gpu sheet;
  /// The link that it gets in its slot, such as "3.0 x8". Empty if the system does not say.
  std::string slot;
  Bytes free_bytes = 0;
  /// What is free, less the workspace and the room that kernels take as they load.
  Bytes usable_bytes = 0;
  /// The context, cuBLAS and the two above. Empty if that cannot be told from other programs' memory.
  std::optional<Bytes> context_bytes;
  bool unified = false;
  /// Whether managed memory moves by page faults.
  bool faults_pages = false;
};

/// The plugin shares C++ types with the program, so both must come from one build.
struct CudaPlugin {
  std::size_t layout = sizeof(CudaCard) + (sizeof(DevicePlan) << 16) + (sizeof(Order) << 32);
  /// Both throw, with the fix, if there is no usable card.
  CudaCard (*card)() = nullptr;
  std::unique_ptr<Device> (*open)(const DevicePlan&, Status&) = nullptr;
};

/// Whether the CUDA device is worth trying. It loads nothing but the driver.
bool has_cuda_driver();

/// Loads the file that SPILLCAST_CUDA_PLUGIN names, or else lib/libspillcast_cuda.so beside the program's
/// folder.
const CudaPlugin& cuda_plugin();

inline Error no_cuda_driver() {
  return failure("--device cuda", "no NVIDIA driver is installed",
                 "Install one, and check that nvidia-smi lists the card. A container needs --gpus all. "
                 "Without a GPU, use --device cpu.");
}

}  // namespace spillcast
