#include <cmath>

#include "kernels/cuda/map.cuh"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

struct EmbedRows : Embed {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    Pack<count> result{};
    add_scaled(result, scale, load<count>(table, (ids ? ids[row] : row) * y.columns + column));
    store(y.row(row) + column, result);
  }
};

struct AddPositionRows : AddPositions {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    Pack<count> result = load<count>(x.row(row) + column);
    add_scaled(result, 1, load<count>(table, (first_row + row % tokens) * y.columns + column));
    store(y.row(row) + column, result);
  }
};

__device__ float evaluate(Function function, float x) {
  constexpr float root_half = 0.70710678F;
  constexpr float root_two_over_pi = 0.79788456F;
  switch (function) {
    case Function::relu: return x < 0 ? 0 : x;
    case Function::gelu: return 0.5F * x * (1 + erff(x * root_half));
    case Function::gelu_tanh: return 0.5F * x * (1 + tanhf(root_two_over_pi * (x + 0.044715F * x * x * x)));
    default: return x / (1 + expf(-x));
  }
}

struct ActivateRows : Activate {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    Pack<count> result = load<count>(x.row(row) + column);
    const Pack<count> factors = up.data ? load<count>(up.row(row) + column) : Pack<count>{};
#pragma unroll
    for (int i = 0; i < count; ++i) {
      result.at[i] = evaluate(function, result.at[i]) * (up.data ? factors.at[i] : 1);
    }
    store(y.row(row) + column, result);
  }
};

struct AddRows : Add {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    Pack<count> result = load<count>(a.row(row) + column);
    add_scaled(result, 1, load<count>(b.row(row) + column));
    store(y.row(row) + column, result);
  }
};

struct MixRows : MixExperts {
  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    Pack<count> result{};
    for (std::int64_t part = 0; part < shares.columns; ++part) {
      add_scaled(result, shares.row(row)[part], load<count>(x.row(row) + part * y.columns + column));
    }
    store(y.row(row) + column, result);
  }
};

struct LastRows : LastToken {
  std::int64_t tokens;

  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    store(y.row(row) + column, load<count>(x.row((row + 1) * tokens - 1) + column));
  }
};

/// Its columns run over the heads of q and then of k. In a head, one column stands for a pair that turns.
struct TurnRows : Rotary {
  int half;
  int head_items;
  int q_heads;

  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    const int head = static_cast<int>(column) / head_items;
    const int item = static_cast<int>(column) % head_items;
    const bool in_q = head < q_heads;
    const std::int64_t start = (in_q ? head : head - q_heads) * head_columns + item;
    const float* source = (in_q ? q.row(row) : k.row(row)) + start;
    float* destination = (in_q ? turned_q.row(row) : turned_k.row(row)) + start;

    Pack<count> second = load<count>(source + half);
    if (item < half) {
      Pack<count> first = load<count>(source);
      const auto position = static_cast<float>(first_position + row % tokens);
#pragma unroll
      for (int i = 0; i < count; ++i) {
        float sine = 0;
        float cosine = 0;
        sincosf(position * frequencies[item + i], &sine, &cosine);
        const float turned = first.at[i] * cosine - second.at[i] * sine;
        second.at[i] = second.at[i] * cosine + first.at[i] * sine;
        first.at[i] = turned;
      }
      store(destination, first);
    }
    store(destination + half, second);
  }
};

}  // namespace

void enqueue(const Embed& embed, const Queue& queue) {
  map("embed", EmbedRows{embed}, embed.y.rows, embed.y.columns, all_wide(embed.table, embed.y), queue.stream);
}

void enqueue(const AddPositions& add, const Queue& queue) {
  map("add positions", AddPositionRows{add}, add.y.rows, add.y.columns, all_wide(add.x, add.table, add.y),
      queue.stream);
}

void enqueue(const Activate& activate, const Queue& queue) {
  map("activate", ActivateRows{activate}, activate.y.rows, activate.y.columns,
      all_wide(activate.x, activate.up, activate.y), queue.stream);
}

void enqueue(const Add& add, const Queue& queue) {
  map("add", AddRows{add}, add.y.rows, add.y.columns, all_wide(add.a, add.b, add.y), queue.stream);
}

void enqueue(const MixExperts& mix, const Queue& queue) {
  map("mix experts", MixRows{mix}, mix.y.rows, mix.y.columns, all_wide(mix.x, mix.y), queue.stream);
}

void enqueue(const LastToken& last, const Queue& queue) {
  map("last token", LastRows{last, last.x.rows / last.y.rows}, last.y.rows, last.y.columns,
      all_wide(last.x, last.y), queue.stream);
}

void enqueue(const Assign& kernel, const Queue& queue) {
  if (kernel.y.data != kernel.x.data) enqueue(LastToken{kernel.x, kernel.y}, queue);
}

void enqueue(const Rotary& rotary, const Queue& queue) {
  const std::int64_t half = rotary.rotary_columns / 2;
  const std::int64_t head_items = rotary.head_columns - half;
  const std::int64_t heads = (rotary.q.columns + rotary.k.columns) / rotary.head_columns;
  const TurnRows turn{rotary, static_cast<int>(half), static_cast<int>(head_items),
                      static_cast<int>(rotary.q.columns / rotary.head_columns)};
  map("rotary", turn, rotary.q.rows, heads * head_items,
      all_wide(rotary.q, rotary.k, rotary.turned_q, rotary.turned_k, half, head_items), queue.stream);
}

}  // namespace spillcast::kernels::cuda
