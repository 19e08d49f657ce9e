// The kernels that treat each row on its own.
#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// Turns every head of one row of q and k, computing each angle once.
void turn_pairs(const Rotary& kernel, const Primitives& simd, std::int64_t row) {
  constexpr std::int64_t batch = 64;
  const std::int64_t pairs = kernel.rotary_columns / 2;
  const auto position = static_cast<float>(kernel.first_position + row % kernel.tokens);
  std::array<float, batch> cosines;
  std::array<float, batch> sines;
  for (std::int64_t first = 0; first < pairs; first += batch) {
    const std::int64_t count = std::min(batch, pairs - first);
    for (std::int64_t i = 0; i < count; ++i) {
      // Rounded to fp32, as it was when the models were trained.
      const float angle = position * kernel.frequencies[first + i];
      cosines[i] = std::cos(angle);
      sines[i] = std::sin(angle);
    }
    for (const auto& [x, y] : {std::pair(kernel.q, kernel.turned_q), std::pair(kernel.k, kernel.turned_k)}) {
      for (std::int64_t column = first; column < x.columns; column += kernel.head_columns) {
        simd.turn(x.row(row) + column, pairs, cosines.data(), sines.data(), count, y.row(row) + column);
      }
    }
  }
}

/// The best column that ranks below `previous`, or the best of all if that is -1. NaN ranks lowest.
std::int32_t next_best(const float* scores, std::int64_t count, std::int32_t previous) {
  const auto value = [&](std::int32_t i) { return std::isnan(scores[i]) ? -HUGE_VALF : scores[i]; };
  const auto beats = [&](std::int32_t a, std::int32_t b) {
    return value(a) > value(b) || (value(a) == value(b) && a < b);
  };
  std::int32_t best = -1;
  for (std::int32_t column = 0; column < count; ++column) {
    if ((previous < 0 || beats(previous, column)) && (best < 0 || beats(column, best))) best = column;
  }
  return best;
}

}  // namespace

void compute(const Embed& kernel, Workshop& shop) {
  const Output y = kernel.y;
  shop.for_rows(y.rows, y.columns, [&](std::int64_t row) {
    const std::int64_t id = kernel.ids != nullptr ? kernel.ids[row] : row;
    shop.simd.widen(skip(kernel.table, id * y.columns), y.columns, y.row(row));
    shop.simd.scale(y.row(row), kernel.scale, y.columns, y.row(row));
  });
}

void compute(const AddPositions& kernel, Workshop& shop) {
  const Output y = kernel.y;
  shop.for_rows(y.rows, y.columns, [&](std::int64_t row) {
    const Weights position = skip(kernel.table, (kernel.first_row + row % kernel.tokens) * y.columns);
    shop.simd.add(kernel.x.row(row), position, y.columns, y.row(row));
  });
}

void compute(const Norm& kernel, Workshop& shop) {
  shop.for_rows(kernel.y.rows, kernel.y.columns, [&](std::int64_t row) {
    for (std::int64_t column = 0; column < kernel.y.columns; column += kernel.width) {
      float* y = kernel.y.row(row) + column;
      shop.simd.standardize(kernel.x.row(row) + column, kernel.width, kernel.epsilon, kernel.centered, y);
      if (kernel.weight.data != nullptr) shop.simd.multiply(y, kernel.weight, kernel.width, y);
      if (kernel.bias.data != nullptr) shop.simd.add(y, kernel.bias, kernel.width, y);
    }
  });
}

void compute(const Rotary& kernel, Workshop& shop) {
  shop.for_rows(kernel.q.rows, kernel.q.columns + kernel.k.columns, [&](std::int64_t row) {
    if (kernel.rotary_columns < kernel.head_columns) {
      std::copy_n(kernel.q.row(row), kernel.q.columns, kernel.turned_q.row(row));
      std::copy_n(kernel.k.row(row), kernel.k.columns, kernel.turned_k.row(row));
    }
    turn_pairs(kernel, shop.simd, row);
  });
}

void compute(const Activate& kernel, Workshop& shop) {
  const Output y = kernel.y;
  shop.for_rows(y.rows, y.columns, [&](std::int64_t row) {
    shop.simd.activate(kernel.x.row(row), kernel.function, y.columns, y.row(row));
    if (kernel.up.data != nullptr)
      shop.simd.multiply(y.row(row), {kernel.up.row(row)}, y.columns, y.row(row));
  });
}

void compute(const Add& kernel, Workshop& shop) {
  const Output y = kernel.y;
  shop.for_rows(y.rows, y.columns, [&](std::int64_t row) {
    shop.simd.add(kernel.a.row(row), {kernel.b.row(row)}, y.columns, y.row(row));
  });
}

void compute(const Route& kernel, Workshop& shop) {
  const std::int64_t count = kernel.scores.columns;
  const std::int64_t used = kernel.shares.columns;
  shop.for_rows(kernel.scores.rows, count * used, [&](std::int64_t row) {
    const float* scores = kernel.scores.row(row);
    std::int32_t* experts = kernel.experts + row * used;
    float* shares = kernel.shares.row(row);
    const float top = shop.simd.largest(scores, count);
    float total = 0;
    for (std::int64_t j = 0; j < used; ++j) {
      experts[j] = next_best(scores, count, j == 0 ? -1 : experts[j - 1]);
      shares[j] = std::exp(scores[experts[j]] - top);
      total += shares[j];
    }
    if (!kernel.normalize) {
      total = 0;
      for (std::int64_t column = 0; column < count; ++column) total += std::exp(scores[column] - top);
    }
    shop.simd.scale(shares, 1 / total, used, shares);
  });
}

void compute(const LastToken& kernel, Workshop& shop) {
  const Output y = kernel.y;
  shop.for_rows(y.rows, y.columns, [&](std::int64_t row) {
    std::copy_n(kernel.x.row((row + 1) * (kernel.x.rows / y.rows) - 1), y.columns, y.row(row));
  });
}

void compute(const Assign& kernel, Workshop& shop) {
  const Output y = kernel.y;
  if (y.data == kernel.x.data) return;
  shop.for_rows(y.rows, y.columns,
                [&](std::int64_t row) { std::copy_n(kernel.x.row(row), y.columns, y.row(row)); });
}

void compute(const Argmax& kernel, Workshop& shop) {
  const Input x = kernel.x;
  shop.for_rows(x.rows, x.columns, [&](std::int64_t row) {
    const std::int64_t column =
        shop.simd.find(x.row(row), x.columns, shop.simd.largest(x.row(row), x.columns));
    kernel.ids[row] = column < x.columns ? static_cast<std::int32_t>(column) : 0;  // 0 if all are NaN
  });
}

}  // namespace spillcast::kernels::cpu
