#pragma once

#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/reduce.cuh"

/// What one block of the attention kernel does with one tile of positions.
namespace spillcast::kernels::cuda {

inline constexpr int attention_warps = 4;
inline constexpr int attention_threads = attention_warps * warp_lanes;
/// One position for each lane.
inline constexpr int tile_positions = warp_lanes;

/// The keys or the values of one head at consecutive positions, in rows that wrap round.
struct HeadRows {
  Weights elements;
  std::int64_t start = 0;
  std::int64_t stride = 0;
  int first_row = 0;
  int wrap = 0;
  int rows = 0;
  int columns = 0;

  __device__ std::int64_t offset(int index) const {
    const int row = first_row + index;
    return start + (row < wrap ? row : row - wrap) * stride;
  }
};

/// A block's shared memory. Heads are padded with zeros to `lane_columns` columns for each lane.
template <int lane_columns, int warp_queries>
struct AttentionTile {
  static constexpr int columns = lane_columns * warp_lanes;

  float queries[attention_warps][warp_queries][columns];
  /// Keys, then values. The padding puts each lane's row in its own banks.
  float rows[tile_positions][columns + wide];
  float weights[attention_warps][warp_queries][tile_positions];

  /// Loads come in batches, so that several are in flight for each thread.
  template <int count, class Element>
  __device__ __forceinline__ void fill_from(const Element* elements, const HeadRows& source) {
    constexpr int row_packs = columns / count;
    constexpr int batch = lane_columns == 2 ? 4 : 8;
    static_assert(tile_positions * row_packs % (batch * attention_threads) == 0);
#pragma unroll 1
    for (int first = threadIdx.x; first < tile_positions * row_packs; first += batch * attention_threads) {
      Pack<count> packs[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int row = (first + i * attention_threads) / row_packs;
        const int column = (first + i * attention_threads) % row_packs * count;
        const bool exists = row < source.rows && column < source.columns;
        packs[i] = exists ? load<count>(elements + source.offset(row) + column) : Pack<count>{};
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int pack = first + i * attention_threads;
        store(&rows[pack / row_packs][pack % row_packs * count], packs[i]);
      }
    }
  }

  __device__ __forceinline__ void fill_one_by_one(const HeadRows& source) {
#pragma unroll 1
    for (int index = threadIdx.x; index < tile_positions * columns; index += attention_threads) {
      const int row = index / columns;
      const int column = index % columns;
      const bool exists = row < source.rows && column < source.columns;
      rows[row][column] = exists ? load<1>(source.elements, source.offset(row) + column).at[0] : 0;
    }
  }

  /// The whole block replaces `rows`.
  __device__ __forceinline__ void fill(const HeadRows& source, bool is_wide) {
    const void* data = source.elements.data;
    __syncthreads();
    if (!is_wide) {
      fill_one_by_one(source);
    } else if (source.elements.precision == Precision::fp16) {
      fill_from<wide>(static_cast<const __half*>(data), source);
    } else if (source.elements.precision == Precision::bf16) {
      fill_from<wide>(static_cast<const __nv_bfloat16*>(data), source);
    } else {
      fill_from<wide>(static_cast<const float*>(data), source);
    }
    __syncthreads();
  }
};

/// A warp's queries, with a softmax that is rescaled as larger scores turn up, so that no score is kept.
template <int lane_columns, int warp_queries>
struct RunningSoftmax {
  using Tile = AttentionTile<lane_columns, warp_queries>;

  float largest[warp_queries];
  /// Over this lane's positions only.
  float total[warp_queries];
  /// Column `lane + 32 * i` of the weighted sum of values.
  float sums[warp_queries][lane_columns];

  __device__ __forceinline__ RunningSoftmax() : total{}, sums{} {
#pragma unroll
    for (int query = 0; query < warp_queries; ++query) largest[query] = -INFINITY;
  }

  /// With keys in the tile: each lane scores its position. `sees(query)` says whether that position counts.
  template <class Sees>
  __device__ __forceinline__ void weigh(Tile& tile, int head_columns, Sees sees) {
    const unsigned warp = threadIdx.x / warp_lanes;
    const unsigned lane = threadIdx.x % warp_lanes;
    float scores[warp_queries] = {};
#pragma unroll 2
    for (int column = 0; column < head_columns; column += wide) {
      const Pack<wide> key = load<wide>(&tile.rows[lane][column]);
#pragma unroll
      for (int query = 0; query < warp_queries; ++query) {
        add_dot(scores[query], key, load<wide>(&tile.queries[warp][query][column]));
      }
    }
#pragma unroll
    for (int query = 0; query < warp_queries; ++query) {
      const float score = sees(query) ? scores[query] : -INFINITY;
      const float raised = fmaxf(largest[query], reduce_warp(Largest{score}).value);
      const float base = raised == -INFINITY ? 0 : raised;
      const float shrink = expf(largest[query] - base);
      const float weight = expf(score - base);
      largest[query] = raised;
      total[query] = total[query] * shrink + weight;
      tile.weights[warp][query][lane] = weight;
#pragma unroll
      for (int i = 0; i < lane_columns; ++i) sums[query][i] *= shrink;
    }
  }

  /// With values in the tile: each lane adds up its columns.
  __device__ __forceinline__ void add_values(const Tile& tile, int positions) {
    const unsigned warp = threadIdx.x / warp_lanes;
    const unsigned lane = threadIdx.x % warp_lanes;
#pragma unroll 1
    for (int position = 0; position < positions; position += wide) {
      Pack<wide> values[lane_columns];
#pragma unroll
      for (int i = 0; i < lane_columns * wide; ++i) {
        values[i / wide].at[i % wide] = tile.rows[position + i % wide][lane + i / wide * warp_lanes];
      }
#pragma unroll
      for (int query = 0; query < warp_queries; ++query) {
        const Pack<wide> weights = load<wide>(&tile.weights[warp][query][position]);
#pragma unroll
        for (int i = 0; i < lane_columns; ++i) add_dot(sums[query][i], weights, values[i]);
      }
    }
  }
};

}  // namespace spillcast::kernels::cuda
