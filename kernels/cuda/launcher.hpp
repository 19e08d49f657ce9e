#pragma once

#include <cstddef>
#include <span>

#include "kernels/cuda/check.hpp"
#include "kernels/kernel.hpp"

namespace spillcast::kernels::cuda {

/// Half is cuBLAS's, for which NVIDIA advises 32 MiB on Hopper and Blackwell. Our kernels work through the
/// other half in chunks, so no model needs more.
inline constexpr std::size_t workspace_bytes = std::size_t{64} << 20;
inline constexpr std::size_t least_workspace_bytes = std::size_t{128} << 10;

inline constexpr int max_head_columns = 256;
inline constexpr int max_experts = 2048;

/// Where kernels are queued. Stream order lets each one reuse the scratch memory of the last.
struct Queue {
  cudaStream_t stream = nullptr;
  cublasHandle_t blas = nullptr;
  std::byte* scratch = nullptr;
  std::int64_t scratch_bytes = 0;
};

/// Queues kernels on one stream. `run` neither allocates nor waits for the GPU.
class Launcher {
 public:
  /// The handle and the workspace serve this launcher alone, and outlive the work that it queues.
  /// The workspace is device memory, aligned to 256 bytes, and normally `workspace_bytes` long.
  Launcher(cudaStream_t stream, cublasHandle_t blas, std::span<std::byte> workspace);

  void run(const Kernel& kernel) const;

 private:
  Queue queue_;
};

}  // namespace spillcast::kernels::cuda
