#pragma once

#include "kernels/cuda/packs.cuh"

namespace spillcast::kernels::cuda {

inline constexpr int map_threads = 256;
/// Left to itself, ptxas spills registers to fit more blocks on a multiprocessor.
inline constexpr int map_resident_blocks = 3;

template <int count, class Operation>
__global__ void __launch_bounds__(map_threads, map_resident_blocks)
    map_kernel(Operation operation, std::int64_t rows, std::int64_t columns) {
  const std::int64_t column = (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) * count;
  if (column >= columns) return;
  for (std::int64_t row = blockIdx.y; row < rows; row += gridDim.y) {
    operation.template apply<count>(row, column);
  }
}

/// Calls `operation.apply<count>(row, column)` for every pack of a matrix.
template <class Operation>
void map(const char* name, const Operation& operation, std::int64_t rows, std::int64_t columns, bool is_wide,
         cudaStream_t stream) {
  const std::int64_t packs = is_wide ? columns / wide : columns;
  const int threads = static_cast<int>(lesser(divide_up(packs, warp_lanes) * warp_lanes, map_threads));
  launch(name, is_wide ? map_kernel<wide, Operation> : map_kernel<1, Operation>,
         {divide_up(packs, map_threads), lesser(rows, max_grid_height), threads}, stream, operation, rows,
         columns);
}

template <class Operation>
__global__ void __launch_bounds__(map_threads, map_resident_blocks)
    map_values_kernel(Operation operation, std::int64_t rows, std::int64_t columns) {
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < rows * columns) operation(index / columns, index % columns);
}

/// Calls `operation(row, column)` for every value of a matrix.
template <class Operation>
void map_values(const char* name, const Operation& operation, std::int64_t rows, std::int64_t columns,
                cudaStream_t stream) {
  launch(name, map_values_kernel<Operation>, {divide_up(rows * columns, map_threads), 1, map_threads}, stream,
         operation, rows, columns);
}

}  // namespace spillcast::kernels::cuda
