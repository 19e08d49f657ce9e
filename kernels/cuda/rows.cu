// The operations that reduce a row: a block takes one row, or one run of it.
#include "kernels/cuda/operations.hpp"
#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/reduce.cuh"

namespace spillcast::kernels::cuda {
namespace {

constexpr int max_row_threads = 1024;

/// About two wide packs for each thread.
Grid row_grid(std::int64_t rows, std::int64_t columns) {
  const std::int64_t warps = divide_up(columns, 2 * wide * warp_lanes);
  return {rows, 1, static_cast<int>(lesser(warps * warp_lanes, max_row_threads)), reduce_shared_bytes};
}

/// The mean of `term` over a run.
template <int count, class Term>
__device__ __forceinline__ float mean_of(const float* x, int width, Term term) {
  Sum sum;
  for (int column = threadIdx.x * count; column < width; column += blockDim.x * count) {
    const Pack<count> values = load<count>(x + column);
#pragma unroll
    for (int i = 0; i < count; ++i) sum.value += term(values.at[i]);
  }
  return reduce_block(sum).value / static_cast<float>(width);
}

/// The later passes over a run find it in the cache.
template <int count>
__global__ void __launch_bounds__(max_row_threads) norm_kernel(Norm norm, unsigned runs) {
  const int width = static_cast<int>(norm.width);
  const float* x = norm.x.row(blockIdx.x / runs) + blockIdx.x % runs * norm.width;
  float* y = norm.y.row(blockIdx.x / runs) + blockIdx.x % runs * norm.width;
  const float mean = norm.centered ? mean_of<count>(x, width, [](float value) { return value; }) : 0;
  const float variance =
      mean_of<count>(x, width, [mean](float value) { return (value - mean) * (value - mean); });
  const float factor = 1 / sqrtf(variance + norm.epsilon);

  for (int column = threadIdx.x * count; column < width; column += blockDim.x * count) {
    const Pack<count> values = load<count>(x + column);
    const Pack<count> weights = norm.weight.data ? load<count>(norm.weight, column) : Pack<count>{};
    Pack<count> result = norm.bias.data ? load<count>(norm.bias, column) : Pack<count>{};
#pragma unroll
    for (int i = 0; i < count; ++i) {
      result.at[i] += (values.at[i] - mean) * factor * (norm.weight.data ? weights.at[i] : 1);
    }
    store(y + column, result);
  }
}

template <int count>
__global__ void __launch_bounds__(max_row_threads) argmax_kernel(Argmax argmax) {
  const float* x = argmax.x.row(blockIdx.x);
  const int columns = static_cast<int>(argmax.x.columns);
  Best best;
#pragma unroll 4
  for (int column = threadIdx.x * count; column < columns; column += blockDim.x * count) {
    const Pack<count> values = load<count>(x + column);
#pragma unroll
    for (int i = 0; i < count; ++i) best = best.with({values.at[i], column + i});
  }
  best = reduce_block(best);
  if (threadIdx.x == 0) argmax.ids[blockIdx.x] = best.column == Best::none ? 0 : best.column;
}

/// The best score that `previous` beats.
__device__ Best next_best(const float* scores, int columns, Best previous) {
  Best best;
  for (int column = threadIdx.x; column < columns; column += warp_lanes) {
    const Best candidate{scores[column], column};
    if (previous.beats(candidate)) best = best.with(candidate);
  }
  return reduce_warp(best);
}

__global__ void __launch_bounds__(warp_lanes) route_kernel(Route route) {
  const float* scores = route.scores.row(blockIdx.x);
  const int columns = static_cast<int>(route.scores.columns);
  const int used = static_cast<int>(route.shares.columns);
  float* shares = route.shares.row(blockIdx.x);

  Best pick{INFINITY, -1};
  float largest = 0;
  float total = 0;
  for (int rank = 0; rank < used; ++rank) {
    pick = next_best(scores, columns, pick);
    if (rank == 0) largest = pick.value;
    const float share = expf(pick.value - largest);
    total += share;
    if (rank % warp_lanes == static_cast<int>(threadIdx.x)) {
      shares[rank] = share;
      // Scores of NaN must still name an expert that exists.
      route.experts[std::int64_t{blockIdx.x} * used + rank] = pick.column == Best::none ? rank : pick.column;
    }
  }
  if (!route.normalize) {
    Sum sum;
    for (int column = threadIdx.x; column < columns; column += warp_lanes) {
      sum.value += expf(scores[column] - largest);
    }
    total = reduce_warp(sum).value;
  }
  for (int rank = threadIdx.x; rank < used; rank += warp_lanes) shares[rank] /= total;
}

}  // namespace

void enqueue(const Norm& norm, const Queue& queue) {
  const std::int64_t runs = norm.y.columns / norm.width;
  launch("norm",
         all_wide(norm.x, norm.y, norm.weight, norm.bias, norm.width) ? norm_kernel<wide> : norm_kernel<1>,
         row_grid(norm.y.rows * runs, norm.width), queue.stream, norm, static_cast<unsigned>(runs));
}

void enqueue(const Argmax& argmax, const Queue& queue) {
  launch("argmax", all_wide(argmax.x) ? argmax_kernel<wide> : argmax_kernel<1>,
         row_grid(argmax.x.rows, argmax.x.columns), queue.stream, argmax);
}

void enqueue(const Route& route, const Queue& queue) {
  launch("route", route_kernel, {route.scores.rows, 1, warp_lanes}, queue.stream, route);
}

}  // namespace spillcast::kernels::cuda
