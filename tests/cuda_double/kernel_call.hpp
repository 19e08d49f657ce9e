#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace spillcast::cuda_double {

struct KernelCall {
  /// Runs the kernel as one thread, and owns the arguments.
  std::function<void()> thread;
  std::vector<std::span<std::byte>> arguments;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// What a block may have without opting in to more.
inline constexpr std::size_t max_shared_bytes = 48 << 10;
inline constexpr unsigned max_block_threads = 1024;

cudaError_t launch_kernel(const KernelCall& kernel, cudaStream_t stream);

struct KernelOutcome {
  cudaError_t error = cudaSuccess;
  std::string cause;
};

/// Runs a grid's blocks one after another, each thread as a fiber. One call at a time.
KernelOutcome run_grid(const KernelCall& call, std::uint32_t seed);

// For the thread that is running.

struct Position {
  uint3 thread{};
  uint3 block{};
  dim3 threads;
  dim3 blocks;
};
extern Position position;

void wait_for_block();
std::uint32_t shuffle(unsigned mask, std::uint32_t value, int source_lane);
[[noreturn]] void trap();

}  // namespace spillcast::cuda_double
