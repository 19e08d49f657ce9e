#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace spillcast::kernels::cuda {

/// Copies the rows that `indices` names into consecutive slots, without the host learning which they are.
/// All pointers are the device's; mapped host memory needs `device_address`.
struct Gather {
  const void* source = nullptr;
  std::int64_t source_rows = 0;
  std::int64_t row_bytes = 0;
  const std::int32_t* indices = nullptr;
  std::int64_t count = 0;
  /// Copies each named row once, in rising order, as `ExpertMatmul::gathered` expects. If not set, slot i
  /// gets row indices[i].
  bool distinct = false;
  void* slots = nullptr;
  /// Receives the number of rows copied, unless null.
  std::int32_t* copied_rows = nullptr;
};

/// Needs no workspace, so any stream will do. An index outside the source stops the kernel with an error.
void enqueue(const Gather& gather, cudaStream_t stream);

}  // namespace spillcast::kernels::cuda
