// A pair is one token with one of its experts. The host never learns the router's choice: one block sorts the
// pairs by expert and cuts them into tiles, and the product is launched for as many tiles as there could be.
#include "kernels/cuda/operations.hpp"
#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/reduce.cuh"

namespace spillcast::kernels::cuda {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp_lanes;
/// With few pairs for each expert, reading the weights is all that counts.
constexpr int thin_pairs = 4;
constexpr int square_side = 64;
constexpr int square_depth = 16;
constexpr int least_square_pairs = 16;

/// Some pairs of one expert, whose weights lie in `slot`. A tile that is not needed has no pairs.
struct Tile {
  int slot;
  int first;
  int pairs;
};

struct Plan : ExpertMatmul {
  std::int64_t outputs;
  /// The chunk of pairs in hand.
  int first_pair;
  int pairs;
  int tile_pairs;
  int tile_count;
  Tile* tiles;
  int* sorted_pairs;

  __device__ const float* input_of(int pair) const {
    const int parts = static_cast<int>(used);
    return x.row(pair / parts) + (x.columns == inputs ? 0 : pair % parts * inputs);
  }
  __device__ float* output_of(int pair) const {
    const int parts = static_cast<int>(used);
    return y.row(pair / parts) + pair % parts * outputs;
  }
};

constexpr int sorting_arrays = 3;

__global__ void __launch_bounds__(threads) sort_pairs_kernel(Plan plan) {
  const int experts = static_cast<int>(plan.expert_count);
  int* slots = shared_memory<int>();
  int* first_pairs = slots + experts + 1;
  int* first_tiles = first_pairs + experts + 1;
  const std::int32_t* chosen = plan.experts + plan.first_pair;

  for (int e = threadIdx.x; e <= experts; e += threads) first_pairs[e] = 0;
  rank_distinct(plan.experts, plan.y.rows * plan.used, experts, slots);
  for (int i = threadIdx.x; i < plan.pairs; i += threads) atomicAdd(&first_pairs[chosen[i]], 1);
  __syncthreads();
  for (int e = threadIdx.x; e <= experts; e += threads) {
    first_tiles[e] = (first_pairs[e] + plan.tile_pairs - 1) / plan.tile_pairs;
  }
  __syncthreads();
  if (threadIdx.x < 2 * warp_lanes)
    scan_warp(threadIdx.x < warp_lanes ? first_pairs : first_tiles, experts + 1);
  __syncthreads();

  for (int e = threadIdx.x; e < experts; e += threads) {
    Tile* tile = plan.tiles + first_tiles[e];
    for (int first = first_pairs[e]; first < first_pairs[e + 1]; first += plan.tile_pairs) {
      *tile++ = {plan.gathered ? slots[e] : e, first, lesser(plan.tile_pairs, first_pairs[e + 1] - first)};
    }
  }
  for (int t = first_tiles[experts] + threadIdx.x; t < plan.tile_count; t += threads) plan.tiles[t] = {};
  __syncthreads();
  // The order within an expert varies from run to run, but no pair's result depends on its place.
  for (int i = threadIdx.x; i < plan.pairs; i += threads) {
    plan.sorted_pairs[atomicAdd(&first_pairs[chosen[i]], 1)] = plan.first_pair + i;
  }
}

/// A warp streams one row of weights past the tile's few inputs.
template <int count, class Element>
__global__ void __launch_bounds__(threads, 2) thin_product_kernel(Plan plan) {
  const Tile tile = plan.tiles[blockIdx.y];
  const std::int64_t output = std::int64_t{blockIdx.x} * warps + threadIdx.x / warp_lanes;
  if (tile.pairs == 0 || output >= plan.outputs) return;
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  const int inputs = static_cast<int>(plan.inputs);
  const Element* row =
      static_cast<const Element*>(plan.weight.data) + (tile.slot * plan.outputs + output) * inputs;

  const float* x[thin_pairs];
  float sums[thin_pairs] = {};
#pragma unroll
  for (int i = 0; i < thin_pairs; ++i)
    x[i] = plan.input_of(plan.sorted_pairs[tile.first + lesser(i, tile.pairs - 1)]);
#pragma unroll 4
  for (int column = lane * count; column < inputs; column += warp_lanes * count) {
    const Pack<count> weights = load<count>(row + column);
#pragma unroll
    for (int i = 0; i < thin_pairs; ++i) {
      if (i < tile.pairs) add_dot(sums[i], weights, load<count>(x[i] + column));
    }
  }
#pragma unroll
  for (int i = 0; i < thin_pairs; ++i) {
    if (i >= tile.pairs) continue;
    const float sum = reduce_warp(Sum{sums[i]}).value;
    if (lane == 0) plan.output_of(plan.sorted_pairs[tile.first + i])[output] = sum;
  }
}

/// Stored by depth, so that a thread reads its four rows in one load.
struct SquareTile {
  float x[square_depth][square_side + wide];
  float weights[square_depth][square_side + wide];
};

/// Four columns of a row, with zeros where there is no row or no column.
template <int count, class Element>
__device__ __forceinline__ Pack<wide> load_padded(const Element* row, int column, int columns) {
  if constexpr (count == wide) {
    return row && column < columns ? load<wide>(row + column) : Pack<wide>{};
  } else {
    Pack<wide> values;
#pragma unroll
    for (int i = 0; i < wide; ++i) values.at[i] = row && column + i < columns ? widen(row[column + i]) : 0;
    return values;
  }
}

/// A block takes 64 pairs by 64 outputs, and each thread 4 by 4 of them.
template <int count, class Element>
__global__ void __launch_bounds__(threads, 2) square_product_kernel(Plan plan) {
  const Tile tile = plan.tiles[blockIdx.y];
  if (tile.pairs == 0) return;
  SquareTile& shared = *shared_memory<SquareTile>();
  const int thread = static_cast<int>(threadIdx.x);
  const int inputs = static_cast<int>(plan.inputs);
  const std::int64_t first_output = std::int64_t{blockIdx.x} * square_side;

  const int load_row = thread / (square_depth / wide);
  const int load_column = thread % (square_depth / wide) * wide;
  const float* x = load_row < tile.pairs ? plan.input_of(plan.sorted_pairs[tile.first + load_row]) : nullptr;
  const Element* weights = nullptr;
  if (first_output + load_row < plan.outputs) {
    weights = static_cast<const Element*>(plan.weight.data) +
              (tile.slot * plan.outputs + first_output + load_row) * inputs;
  }

  const int own_pair = thread / (square_side / wide) * wide;
  const int own_output = thread % (square_side / wide) * wide;
  Pack<wide> sums[wide] = {};
  for (int first = 0; first < inputs; first += square_depth) {
    const Pack<wide> next_x = load_padded<count>(x, first + load_column, inputs);
    const Pack<wide> next_weights = load_padded<count>(weights, first + load_column, inputs);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < wide; ++i) {
      shared.x[load_column + i][load_row] = next_x.at[i];
      shared.weights[load_column + i][load_row] = next_weights.at[i];
    }
    __syncthreads();
    if (own_pair >= tile.pairs) continue;
#pragma unroll
    for (int depth = 0; depth < square_depth; ++depth) {
      const Pack<wide> factors = load<wide>(&shared.x[depth][own_pair]);
      const Pack<wide> row = load<wide>(&shared.weights[depth][own_output]);
#pragma unroll
      for (int i = 0; i < wide; ++i) add_scaled(sums[i], factors.at[i], row);
    }
  }
#pragma unroll
  for (int i = 0; i < wide; ++i) {
    if (own_pair + i >= tile.pairs) continue;
    float* y = plan.output_of(plan.sorted_pairs[tile.first + own_pair + i]) + first_output + own_output;
#pragma unroll
    for (int j = 0; j < wide; ++j) {
      if (first_output + own_output + j < plan.outputs) y[j] = sums[i].at[j];
    }
  }
}

template <class Element>
void multiply(const Plan& plan, cudaStream_t stream) {
  const bool is_wide = all_wide(plan.x, plan.weight, plan.inputs);
  if (plan.tile_pairs == thin_pairs) {
    launch("expert product", is_wide ? thin_product_kernel<wide, Element> : thin_product_kernel<1, Element>,
           {divide_up(plan.outputs, warps), plan.tile_count, threads}, stream, plan);
  } else {
    launch(
        "expert product", is_wide ? square_product_kernel<wide, Element> : square_product_kernel<1, Element>,
        {divide_up(plan.outputs, square_side), plan.tile_count, threads, sizeof(SquareTile)}, stream, plan);
  }
}

}  // namespace

void enqueue(const ExpertMatmul& matmul, const Queue& queue) {
  require_at_most(matmul.expert_count, max_experts, "experts");
  const std::int64_t all_pairs = matmul.y.rows * matmul.used;
  Plan plan{matmul};
  plan.outputs = matmul.y.columns / matmul.used;
  plan.tile_pairs = all_pairs >= least_square_pairs * matmul.expert_count ? square_side : thin_pairs;
  // At worst every pair has a tile of its own.
  const std::int64_t chunk =
      lesser(queue.scratch_bytes / static_cast<std::int64_t>(sizeof(Tile) + sizeof(int)),
             (max_grid_height - max_experts) * plan.tile_pairs);

  for (std::int64_t first = 0; first < all_pairs; first += chunk) {
    plan.first_pair = static_cast<int>(first);
    plan.pairs = static_cast<int>(lesser(chunk, all_pairs - first));
    // Only an expert's last tile can be partly filled.
    plan.tile_count =
        lesser(plan.pairs, plan.pairs / plan.tile_pairs + static_cast<int>(matmul.expert_count));
    plan.tiles = reinterpret_cast<Tile*>(queue.scratch);
    plan.sorted_pairs = reinterpret_cast<int*>(plan.tiles + plan.tile_count);
    launch("sort tokens by expert", sort_pairs_kernel,
           {1, 1, threads, sorting_arrays * (matmul.expert_count + 1) * sizeof(int)}, queue.stream, plan);
    switch (matmul.weight.precision) {
      case Precision::fp32: multiply<float>(plan, queue.stream); break;
      case Precision::fp16: multiply<__half>(plan, queue.stream); break;
      case Precision::bf16: multiply<__nv_bfloat16>(plan, queue.stream); break;
    }
  }
}

}  // namespace spillcast::kernels::cuda
