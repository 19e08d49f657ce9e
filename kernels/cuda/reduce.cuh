#pragma once

#include <cmath>

#include "kernels/cuda/launch.cuh"

/// Reductions and scans. Every thread of the warp or block must call them, and every one gets the result.
namespace spillcast::kernels::cuda {

inline constexpr unsigned all_lanes = 0xFFFFFFFF;

struct Sum {
  float value = 0;

  __device__ Sum with(Sum other) const { return {value + other.value}; }
  __device__ Sum across(int lanes) const { return {__shfl_xor_sync(all_lanes, value, lanes)}; }
};

struct Largest {
  float value = -INFINITY;

  __device__ Largest with(Largest other) const { return {fmaxf(value, other.value)}; }
  __device__ Largest across(int lanes) const { return {__shfl_xor_sync(all_lanes, value, lanes)}; }
};

/// The largest value and its column. A tie goes to the lower column, and NaN never wins.
struct Best {
  static constexpr int none = INT32_MAX;
  float value = -INFINITY;
  int column = none;

  __device__ bool beats(Best other) const {
    return value > other.value || (value == other.value && column < other.column);
  }
  __device__ Best with(Best other) const { return other.beats(*this) ? other : *this; }
  __device__ Best across(int lanes) const {
    return {__shfl_xor_sync(all_lanes, value, lanes), __shfl_xor_sync(all_lanes, column, lanes)};
  }
};

template <class Part>
__device__ __forceinline__ Part reduce_warp(Part part) {
#pragma unroll
  for (int lanes = warp_lanes / 2; lanes > 0; lanes /= 2) part = part.with(part.across(lanes));
  return part;
}

inline constexpr std::size_t reduce_shared_bytes = warp_lanes * sizeof(Best);

template <class Part>
__device__ __forceinline__ Part reduce_block(Part part) {
  part = reduce_warp(part);
  if (blockDim.x == warp_lanes) return part;
  Part* parts = shared_memory<Part>();
  const unsigned lane = threadIdx.x % warp_lanes;
  if (lane == 0) parts[threadIdx.x / warp_lanes] = part;
  __syncthreads();
  part = lane < blockDim.x / warp_lanes ? parts[lane] : Part{};
  __syncthreads();
  return reduce_warp(part);
}

/// One warp replaces each value by the sum of those before it, and returns the sum of all.
__device__ __forceinline__ int scan_warp(int* values, int count) {
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  int total = 0;
  for (int first = 0; first < count; first += warp_lanes) {
    const int own = first + lane < count ? values[first + lane] : 0;
    int sum = own;
#pragma unroll
    for (int distance = 1; distance < warp_lanes; distance *= 2) {
      const int lower = __shfl_up_sync(all_lanes, sum, distance);
      if (lane >= distance) sum += lower;
    }
    if (first + lane < count) values[first + lane] = total + sum - own;
    total += __shfl_sync(all_lanes, sum, warp_lanes - 1);
  }
  return total;
}

/// Stops the kernel at an index that would address foreign memory.
__device__ __forceinline__ int checked_index(int index, std::int64_t count) {
  if (index < 0 || index >= count) __trap();
  return index;
}

/// The block sets `ranks[i]`, for i up to and including `range`, to the number of distinct indices below i.
__device__ __forceinline__ void rank_distinct(const std::int32_t* indices, std::int64_t count, int range,
                                              int* ranks) {
  for (int i = threadIdx.x; i <= range; i += blockDim.x) ranks[i] = 0;
  __syncthreads();
  for (std::int64_t i = threadIdx.x; i < count; i += blockDim.x) ranks[checked_index(indices[i], range)] = 1;
  __syncthreads();
  if (threadIdx.x < warp_lanes) scan_warp(ranks, range + 1);
  __syncthreads();
}

}  // namespace spillcast::kernels::cuda
