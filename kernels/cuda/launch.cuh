#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/check.hpp"

namespace spillcast::kernels::cuda {

inline constexpr int warp_lanes = 32;
inline constexpr std::int64_t max_grid_height = 65535;

constexpr std::int64_t divide_up(std::int64_t count, std::int64_t piece) {
  return (count + piece - 1) / piece;
}

// The standard library's versions take references, which device code cannot bind to a constant.
template <class Number>
constexpr Number lesser(Number a, std::type_identity_t<Number> b) {
  return b < a ? b : a;
}
template <class Number>
constexpr Number greater(Number a, std::type_identity_t<Number> b) {
  return a < b ? b : a;
}

struct Grid {
  std::int64_t width = 1;
  std::int64_t height = 1;
  int threads = 0;
  std::size_t shared_bytes = 0;
};

/// The one way to start a kernel. Unlike `<<<>>>`, it is C++ that a host compiler can read.
template <class... Parameters>
void launch(const char* name, void (*kernel)(Parameters...), const Grid& grid, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  if (grid.width == 0 || grid.height == 0) return;
  void* addresses[] = {&arguments...};
  const dim3 blocks(static_cast<unsigned>(grid.width), static_cast<unsigned>(grid.height));
  // CUDA 12 cannot deduce the type.
  check(cudaLaunchKernel<void(Parameters...)>(kernel, blocks, dim3(grid.threads), addresses,
                                              grid.shared_bytes, stream),
        name);
}

}  // namespace spillcast::kernels::cuda

extern __shared__ float4 spillcast_shared_memory[];

namespace spillcast::kernels::cuda {

/// The block's `Grid::shared_bytes`.
template <class Layout>
__device__ __forceinline__ Layout* shared_memory() {
  return reinterpret_cast<Layout*>(spillcast_shared_memory);
}

}  // namespace spillcast::kernels::cuda
