// Attention with a running softmax (Milakov and Gimelshein, 2018): a block of queries meets the keys a run at
// a time, so only one block of scores ever exists.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// In decode, a task's heads take turns on this few positions, so that the cache is read nearly in order.
constexpr std::int64_t decode_keys = 16;
constexpr std::int64_t most_task_groups = block_queries / most_swept_rows;

/// Queries that share a sequence and a key head: either consecutive tokens of a head, or heads of a token.
struct Queries {
  std::int64_t sequence = 0;
  std::int64_t key_head = 0;
  std::int64_t count = 0;
  Rows<const float> q;
  Rows<float> y;
  std::int64_t first_position = 0;
  std::int64_t position_step = 0;

  std::int64_t position(std::int64_t query) const { return first_position + query * position_step; }
};

/// Consecutive positions whose keys, and whose values, lie evenly spaced in memory.
struct KeyRun {
  Range positions;
  Weights keys;
  std::int64_t key_stride = 0;
  Weights values;
  std::int64_t value_stride = 0;
};

struct RunningSoftmax {
  float top = -HUGE_VALF;
  float sum = 0;
};

std::int64_t sequences_of(const Attention& kernel) {
  return kernel.q.rows / kernel.tokens;
}

/// Where a position's k row starts in the cache, in elements.
std::int64_t cache_offset(const Attention& kernel, std::int64_t sequence, std::int64_t position) {
  return (position % kernel.slots * sequences_of(kernel) + sequence) * 2 * kernel.k.columns;
}

Range visible_from(const Attention& kernel, std::int64_t position) {
  const std::int64_t cached = kernel.cache != nullptr ? std::min(kernel.past, kernel.slots) : 0;
  const std::int64_t oldest = kernel.past - cached;
  return {kernel.window > 0 ? std::max(oldest, position + 1 - kernel.window) : oldest, position + 1};
}

/// The longest run that starts `wanted`.
KeyRun first_run(const Attention& kernel, const Queries& queries, Range wanted) {
  const std::int64_t column = queries.key_head * kernel.head_columns;
  const std::int64_t end =
      std::min(wanted.end, wanted.begin + (kernel.tokens == 1 ? decode_keys : block_keys));
  if (wanted.begin >= kernel.past) {
    const std::int64_t row = queries.sequence * kernel.tokens + wanted.begin - kernel.past;
    return {{wanted.begin, end},
            {kernel.k.row(row) + column},
            kernel.k.stride,
            {kernel.v.row(row) + column},
            kernel.v.stride};
  }
  const std::int64_t wrap = (wanted.begin / kernel.slots + 1) * kernel.slots;
  const Weights keys = skip({kernel.cache, kernel.cache_precision},
                            cache_offset(kernel, queries.sequence, wanted.begin) + column);
  const std::int64_t stride = sequences_of(kernel) * 2 * kernel.k.columns;
  return {
      {wanted.begin, std::min({end, wrap, kernel.past})}, keys, stride, skip(keys, kernel.k.columns), stride};
}

/// Turns one query's scores into unnormalised shares, and rescales its sums so far to match.
void weigh(const Attention& kernel, const Primitives& simd, Range run, Range visible, float* scores,
           RunningSoftmax& softmax, float* y) {
  const std::int64_t begin = std::clamp<std::int64_t>(visible.begin - run.begin, 0, run.size());
  const std::int64_t end = std::clamp<std::int64_t>(visible.end - run.begin, begin, run.size());
  std::fill(scores, scores + begin, 0.0F);
  std::fill(scores + end, scores + run.size(), 0.0F);
  if (begin == end) return;
  if (const float top = simd.largest(scores + begin, end - begin); top > softmax.top) {
    if (softmax.sum > 0) {
      const float shrink = std::exp((softmax.top - top) * kernel.scale);
      simd.scale(y, shrink, kernel.head_columns, y);
      softmax.sum *= shrink;
    }
    softmax.top = top;
  }
  softmax.sum += simd.exponentiate(scores + begin, end - begin, softmax.top, kernel.scale);
}

void attend_to_run(const Attention& kernel, const Queries& queries, const KeyRun& run,
                   RunningSoftmax* softmax, Workshop& shop, int thread) {
  const std::int64_t count = queries.count;
  const std::int64_t columns = kernel.head_columns;
  const std::int64_t keys = run.positions.size();
  float* scores = shop.scratch[thread].scores.data();
  std::fill_n(scores, count * keys, 0.0F);
  shop.accumulate({queries.q, run.keys, run.key_stride, false, {scores, keys}, count, keys, columns}, thread);
  for (std::int64_t query = 0; query < count; ++query) {
    weigh(kernel, shop.simd, run.positions, visible_from(kernel, queries.position(query)),
          scores + query * keys, softmax[query], queries.y[query]);
  }
  shop.accumulate({{scores, keys}, run.values, run.value_stride, true, queries.y, count, columns, keys},
                  thread);
}

/// The groups are of one size and at the same positions, and hold at most `block_queries` in all.
void attend(const Attention& kernel, std::span<const Queries> groups, Workshop& shop, int thread) {
  const std::int64_t count = groups[0].count;
  const std::int64_t rows = count * std::ssize(groups);
  const auto y = [&](std::int64_t row) { return groups[row / count].y[row % count]; };
  std::array<RunningSoftmax, block_queries> softmax;
  for (std::int64_t row = 0; row < rows; ++row) std::fill_n(y(row), kernel.head_columns, 0.0F);

  Range left{visible_from(kernel, groups[0].position(0)).begin, groups[0].position(count - 1) + 1};
  while (left.size() > 0) {
    KeyRun run;
    for (std::int64_t group = 0; group < std::ssize(groups); ++group) {
      run = first_run(kernel, groups[group], left);
      attend_to_run(kernel, groups[group], run, &softmax[group * count], shop, thread);
    }
    left.begin = run.positions.end;
  }
  for (std::int64_t row = 0; row < rows; ++row)
    shop.simd.scale(y(row), 1 / softmax[row].sum, kernel.head_columns, y(row));
}

/// The heads of a group go together, so that they share one pass over the cache. A streamed product treats
/// each row alike however many there are, so no cut here changes a result.
void attend_one_token(const Attention& kernel, Workshop& shop) {
  const std::int64_t width = kernel.head_columns;
  const std::int64_t key_heads = kernel.k.columns / width;
  const std::int64_t group = kernel.q.columns / kernel.k.columns;
  const std::int64_t wanted = divide_up(shop.pool.threads(), kernel.q.rows);
  const std::int64_t key_parts =
      std::min(key_heads, divide_up(key_heads, most_task_groups * wanted) * wanted);
  const std::int64_t group_parts =
      std::clamp(divide_up(wanted, key_parts), divide_up(group, most_swept_rows), group);
  shop.pool.for_each(kernel.q.rows * key_parts * group_parts, [&](std::int64_t task, int thread) {
    const std::int64_t sequence = task / group_parts / key_parts;
    const Range own_key_heads = even_part(key_heads, key_parts, task / group_parts % key_parts);
    const Range heads = even_part(group, group_parts, task % group_parts);
    std::array<Queries, most_task_groups> groups;
    for (std::int64_t key_head = own_key_heads.begin; key_head < own_key_heads.end; ++key_head) {
      const std::int64_t column = (key_head * group + heads.begin) * width;
      groups[key_head - own_key_heads.begin] = {.sequence = sequence,
                                                .key_head = key_head,
                                                .count = heads.size(),
                                                .q = {kernel.q.row(sequence) + column, width},
                                                .y = {kernel.y.row(sequence) + column, width},
                                                .first_position = kernel.past};
    }
    attend(kernel, std::span(groups).first(own_key_heads.size()), shop, thread);
  });
}

void attend_many_tokens(const Attention& kernel, Workshop& shop) {
  const std::int64_t heads = kernel.q.columns / kernel.head_columns;
  const std::int64_t group = kernel.q.columns / kernel.k.columns;
  const std::int64_t blocks = divide_up(kernel.tokens, block_queries);
  shop.pool.for_each(sequences_of(kernel) * heads * blocks, [&](std::int64_t task, int thread) {
    const std::int64_t sequence = task / blocks / heads;
    const std::int64_t head = task / blocks % heads;
    // Late tokens see the most keys. They go first, so that the threads end on short tasks.
    const Range tokens = even_part(kernel.tokens, blocks, blocks - 1 - task % blocks, 6);
    const std::int64_t row = sequence * kernel.tokens + tokens.begin;
    const Queries queries{.sequence = sequence,
                          .key_head = head / group,
                          .count = tokens.size(),
                          .q = {kernel.q.row(row) + head * kernel.head_columns, kernel.q.stride},
                          .y = {kernel.y.row(row) + head * kernel.head_columns, kernel.y.stride},
                          .first_position = kernel.past + tokens.begin,
                          .position_step = 1};
    attend(kernel, {&queries, 1}, shop, thread);
  });
}

void append_to_cache(const Attention& kernel, Workshop& shop) {
  const std::int64_t kept = std::min(kernel.tokens, kernel.slots);
  const std::int64_t columns = kernel.k.columns;
  const std::int64_t bytes = bytes_of(kernel.cache_precision);
  shop.for_rows(sequences_of(kernel) * kept, 2 * columns, [&](std::int64_t index) {
    const std::int64_t sequence = index / kept;
    const std::int64_t token = kernel.tokens - kept + index % kept;
    const std::int64_t row = sequence * kernel.tokens + token;
    std::byte* to =
        static_cast<std::byte*>(kernel.cache) + cache_offset(kernel, sequence, kernel.past + token) * bytes;
    shop.simd.narrow(kernel.k.row(row), columns, to, kernel.cache_precision);
    shop.simd.narrow(kernel.v.row(row), columns, to + columns * bytes, kernel.cache_precision);
  });
}

}  // namespace

void compute(const Attention& kernel, Workshop& shop) {
  if (kernel.q.rows == 0) return;
  if (kernel.tokens == 1) {
    attend_one_token(kernel, shop);
  } else {
    attend_many_tokens(kernel, shop);
  }
  if (kernel.cache != nullptr) append_to_cache(kernel, shop);
}

}  // namespace spillcast::kernels::cpu
