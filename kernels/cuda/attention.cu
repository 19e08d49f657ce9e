// A block takes a tile of the queries that share one key head, and walks over tiles of positions. Queries are
// ordered [token][head of the group], so grouped heads read each key once. Where that gives too few blocks to
// fill a GPU, as in decoding, the positions are split over several blocks and a second kernel merges them.
#include "kernels/cuda/attention_tile.cuh"
#include "kernels/cuda/map.cuh"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

/// Several for each multiprocessor of a large card. A constant, so that results do not depend on the card.
constexpr std::int64_t wanted_blocks = 1024;
constexpr std::int64_t least_split_positions = 4 * tile_positions;
/// After its sums, a partial result holds the largest score and the softmax's total.
constexpr int partial_extras = 2;

struct Plan : Attention {
  int sequences;
  int key_heads;
  int group;
  int query_tiles;
  int splits;
  bool is_wide;
  /// [row][head][split][head_columns + partial_extras]
  float* partials;

  __device__ int oldest_seen_from(int position) const {
    return window > 0 && window <= position ? position + 1 - static_cast<int>(window) : 0;
  }
  __device__ float* partial(std::int64_t row, int head, int split) const {
    return partials + ((row * key_heads * group + head) * splits + split) * (head_columns + partial_extras);
  }
};

/// The work of this block.
struct Share {
  int sequence;
  int key_head;
  int first_query;
  int end_query;
  int first_position;
  int end_position;

  __device__ Share(const Plan& plan, int tile_queries) {
    const int block = static_cast<int>(blockIdx.x);
    const int heads = plan.key_heads * plan.sequences;
    key_head = block % plan.key_heads;
    sequence = block % heads / plan.key_heads;
    // Late tokens see the most, so they start first.
    first_query = (plan.query_tiles - 1 - block / heads) * tile_queries;
    end_query = lesser(first_query + tile_queries, static_cast<int>(plan.tokens) * plan.group);

    const int past = static_cast<int>(plan.past);
    const int oldest_kept = plan.cache ? static_cast<int>(greater(plan.past - plan.slots, 0)) : past;
    const int first = greater(plan.oldest_seen_from(past + first_query / plan.group), oldest_kept);
    const int end = past + (end_query - 1) / plan.group + 1;
    const int length =
        static_cast<int>(divide_up(end - first, plan.splits * tile_positions)) * tile_positions;
    first_position = first + static_cast<int>(blockIdx.y) * length;
    end_position = lesser(first_position + length, end);
  }

  __device__ std::int64_t row_of(const Plan& plan, int query) const {
    return sequence * plan.tokens + query / plan.group;
  }
  __device__ int head_of(const Plan& plan, int query) const {
    return key_head * plan.group + query % plan.group;
  }

  /// The next tile. It lies wholly in the cache or wholly among the new positions.
  __device__ HeadRows rows_from(const Plan& plan, int position, bool values) const {
    const int past = static_cast<int>(plan.past);
    const int columns = static_cast<int>(plan.head_columns);
    const int rows = lesser(end_position - position, tile_positions);
    if (position >= past) {
      const std::int64_t stride = values ? plan.v.stride : plan.k.stride;
      return {{values ? plan.v.data : plan.k.data},
              sequence * plan.tokens * stride + key_head * columns,
              stride,
              position - past,
              INT32_MAX,
              rows,
              columns};
    }
    const int slots = static_cast<int>(plan.slots);
    return {{plan.cache, plan.cache_precision},
            (2 * sequence + (values ? 1 : 0)) * plan.k.columns + key_head * columns,
            2 * plan.k.columns * plan.sequences,
            position % slots,
            slots,
            lesser(rows, past - position),
            columns};
  }
};

template <int lane_columns>
__device__ __forceinline__ void load_query(const Plan& plan, const Share& share, int query, float* scaled) {
#pragma unroll
  for (int i = 0; i < lane_columns; ++i) {
    const int column = static_cast<int>(threadIdx.x % warp_lanes) + i * warp_lanes;
    scaled[column] = 0;
    if (query < share.end_query && column < plan.head_columns) {
      const float* q = plan.q.row(share.row_of(plan, query)) + share.head_of(plan, query) * plan.head_columns;
      scaled[column] = plan.scale * q[column];
    }
  }
}

template <int lane_columns>
__device__ __forceinline__ void store_result(const Plan& plan, const Share& share, int query, float largest,
                                             float total, const float (&sums)[lane_columns]) {
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  const std::int64_t row = share.row_of(plan, query);
  const int head = share.head_of(plan, query);
  const bool whole = plan.splits == 1;
  float* result = whole ? plan.y.row(row) + head * plan.head_columns : plan.partial(row, head, blockIdx.y);
  const float factor = whole ? 1 / total : 1;
#pragma unroll
  for (int i = 0; i < lane_columns; ++i) {
    if (lane + i * warp_lanes < plan.head_columns) result[lane + i * warp_lanes] = sums[i] * factor;
  }
  if (!whole && lane < partial_extras) result[plan.head_columns + lane] = lane == 0 ? largest : total;
}

template <int lane_columns, int warp_queries>
__global__ void __launch_bounds__(attention_threads, 2) attention_kernel(Plan plan) {
  auto& tile = *shared_memory<AttentionTile<lane_columns, warp_queries>>();
  const Share share(plan, attention_warps * warp_queries);
  const int warp = static_cast<int>(threadIdx.x / warp_lanes);
  const int lane = static_cast<int>(threadIdx.x % warp_lanes);
  const int first_query = share.first_query + warp * warp_queries;
  const bool has_queries = first_query < share.end_query;

  int own_positions[warp_queries];
#pragma unroll
  for (int i = 0; i < warp_queries; ++i) {
    load_query<lane_columns>(plan, share, first_query + i, tile.queries[warp][i]);
    own_positions[i] = static_cast<int>(plan.past) + (first_query + i) / plan.group;
  }

  RunningSoftmax<lane_columns, warp_queries> softmax;
  for (int first = share.first_position; first < share.end_position;) {
    const HeadRows keys = share.rows_from(plan, first, false);
    tile.fill(keys, plan.is_wide);
    if (has_queries) {
      softmax.weigh(tile, keys.columns, [&](int i) {
        return lane < keys.rows && first + lane <= own_positions[i] &&
               first + lane >= plan.oldest_seen_from(own_positions[i]);
      });
    }
    tile.fill(share.rows_from(plan, first, true), plan.is_wide);
    if (has_queries) softmax.add_values(tile, keys.rows);
    first += keys.rows;
  }

#pragma unroll
  for (int i = 0; i < warp_queries; ++i) {
    if (first_query + i >= share.end_query) continue;
    const float total = reduce_warp(Sum{softmax.total[i]}).value;
    store_result(plan, share, first_query + i, softmax.largest[i], total, softmax.sums[i]);
  }
}

struct MergeSplits : Plan {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    const int head = static_cast<int>(column) / static_cast<int>(head_columns);
    float largest = -INFINITY;
    for (int split = 0; split < splits; ++split)
      largest = fmaxf(largest, partial(row, head, split)[head_columns]);
    float total = 0;
    float sum = 0;
    for (int split = 0; split < splits; ++split) {
      const float* part = partial(row, head, split);
      const float weight = expf(part[head_columns] - largest);
      total += weight * part[head_columns + 1];
      sum += weight * part[column - head * head_columns];
    }
    y.row(row)[column] = sum / total;
  }
};

/// Only the last `kept` tokens are written: earlier ones would race with them for their slots.
struct AppendToCache : Plan {
  std::int64_t kept;

  template <int count>
  __device__ void apply(std::int64_t item, std::int64_t column) const {
    const std::int64_t sequence = item / kept;
    const std::int64_t token = tokens - kept + item % kept;
    const std::int64_t row = sequence * tokens + token;
    const std::int64_t start = ((past + token) % slots * sequences + sequence) * 2 * k.columns + column;
    store(cache, cache_precision, start, load<count>(k.row(row) + column));
    store(cache, cache_precision, start + k.columns, load<count>(v.row(row) + column));
  }
};

std::int64_t count_splits(const Plan& plan, std::int64_t blocks, std::int64_t scratch_bytes) {
  const std::int64_t positions = plan.past + plan.tokens;
  const std::int64_t seen = plan.window > 0 ? lesser(plan.window, positions) : positions;
  const std::int64_t split_floats =
      plan.y.rows * plan.key_heads * plan.group * (plan.head_columns + partial_extras);
  const std::int64_t room = scratch_bytes / bytes_of(Precision::fp32) / split_floats;
  return greater(lesser(lesser(wanted_blocks / blocks, seen / least_split_positions), room), 1);
}

template <int lane_columns, int warp_queries>
void attend(Plan plan, const Queue& queue) {
  plan.query_tiles = static_cast<int>(divide_up(plan.tokens * plan.group, attention_warps * warp_queries));
  const std::int64_t blocks = std::int64_t{plan.query_tiles} * plan.key_heads * plan.sequences;
  plan.splits = static_cast<int>(count_splits(plan, blocks, queue.scratch_bytes));
  launch("attention", attention_kernel<lane_columns, warp_queries>,
         {blocks, plan.splits, attention_threads, sizeof(AttentionTile<lane_columns, warp_queries>)},
         queue.stream, plan);
  if (plan.splits > 1)
    map("merge attention", MergeSplits{plan}, plan.y.rows, plan.y.columns, false, queue.stream);
}

/// More queries for a warp reuse each key more often. `most` of them fit in 48 KiB of shared memory.
template <int lane_columns, int most>
void choose_queries(const Plan& plan, const Queue& queue) {
  const std::int64_t queries = plan.tokens * plan.group;
  if (queries <= attention_warps) return attend<lane_columns, 1>(plan, queue);
  if (queries <= 2 * attention_warps) return attend<lane_columns, 2>(plan, queue);
  attend<lane_columns, most>(plan, queue);
}

}  // namespace

void enqueue(const Attention& attention, const Queue& queue) {
  require_at_most(attention.head_columns, max_head_columns, "columns in an attention head");
  Plan plan{attention};
  plan.sequences = static_cast<int>(plan.q.rows / plan.tokens);
  plan.key_heads = static_cast<int>(plan.k.columns / plan.head_columns);
  plan.group = static_cast<int>(plan.q.columns / plan.k.columns);
  plan.is_wide = all_wide(plan.k, plan.v, Weights{plan.cache, plan.cache_precision}, plan.head_columns);
  plan.partials = reinterpret_cast<float*>(queue.scratch);

  if (plan.head_columns <= 2 * warp_lanes) {
    choose_queries<2, 8>(plan, queue);
  } else if (plan.head_columns <= 4 * warp_lanes) {
    choose_queries<4, 8>(plan, queue);
  } else {
    choose_queries<8, 3>(plan, queue);
  }
  if (plan.cache) {
    const std::int64_t kept = lesser(plan.tokens, plan.slots);
    map("append to cache", AppendToCache{plan, kept}, plan.sequences * kept, plan.k.columns, plan.is_wide,
        queue.stream);
  }
}

}  // namespace spillcast::kernels::cuda
