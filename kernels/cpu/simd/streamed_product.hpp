// Products of a few rows, which use each weight as it arrives from memory. They read several weight rows side
// by side, a pattern that hardware prefetchers follow badly, so they ask for later rows themselves.

/// Enough requests in flight to cover the latency of memory.
inline constexpr Count prefetched_bytes = 4096;

/// From a weight to the one that should be requested now, a whole number of `group` rows on.
template <class Element>
Count prefetch_distance(Count row_elements, Count stride, Count group) {
  const Count group_bytes = std::max<Count>(1, group * row_elements * sizeof(Element));
  return (prefetched_bytes + group_bytes - 1) / group_bytes * group * stride * sizeof(Element);
}

/// 3 by 4 sums, 3 vectors of x and one of weights fill AVX2's 16 registers.
inline constexpr int dot_rows = 3;
inline constexpr int dot_columns = 4;

template <int rows, class Element>
HWY_INLINE void dot_tile(const Product& product, const Element* weights, Count row, Count column,
                         Count ahead) {
  const Wide wide;
  const Count columns = std::min<Count>(dot_columns, product.columns - column);
  const float* x[rows];
  const Element* w[dot_columns];
  Vector sums[rows][dot_columns];
#pragma GCC unroll 4
  for (int c = 0; c < dot_columns; ++c) {
    w[c] = weights + (column + std::min<Count>(c, columns - 1)) * product.weight_stride;
#pragma GCC unroll 4
    for (int r = 0; r < rows; ++r) sums[r][c] = hn::Zero(wide);
  }
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) x[r] = product.x[row + r];

  const auto accumulate = [&](Count k) HWY_ATTR __attribute__((always_inline)) {
#pragma GCC unroll 4
    for (int c = 0; c < dot_columns; ++c) {
      const Vector weight = load(wide, w[c] + k);
#pragma GCC unroll 4
      for (int r = 0; r < rows; ++r) sums[r][c] = hn::MulAdd(load(wide, x[r] + k), weight, sums[r][c]);
    }
  };
  constexpr Count line = cache_line_bytes / sizeof(Element);
  const Count depth = product.depth;
  Count k = 0;
  for (; k + line <= depth; k += line) {
#pragma GCC unroll 4
    for (const Element* start : w) prefetch(start + k, ahead);
#pragma GCC unroll 1
    for (Count step = 0; step < line; step += lanes) accumulate(k + step);
  }
  for (; k + lanes <= depth; k += lanes) accumulate(k);

  float totals[rows][dot_columns];
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) {
#pragma GCC unroll 4
    for (int c = 0; c < dot_columns; ++c) totals[r][c] = sum_of(sums[r][c]);
  }
  for (int r = 0; r < rows; ++r) {
    float* y = product.y[row + r] + column;
    for (Count c = 0; c < columns; ++c) {
      for (Count rest = k; rest < depth; ++rest)
        totals[r][c] += x[r][rest] * hn::GetLane(load(Single(), w[c] + rest));
      y[c] += totals[r][c];
    }
  }
}

/// For weights laid out [columns, depth].
template <class Element>
void multiply_by_dots(const Product& product, const Element* weights) {
  const Count ahead = prefetch_distance<Element>(product.depth, product.weight_stride, dot_columns);
  for (Count column = 0; column < product.columns; column += dot_columns) {
    for (Count row = 0; row < product.rows; row += dot_rows) {
      with_constant<dot_rows>(product.rows - row, [&](auto rows) HWY_ATTR {
        dot_tile<rows()>(product, weights, row, column, ahead);
      });
    }
  }
}

/// The weight rows added to y in one pass over it.
inline constexpr int swept_rows = 8;

template <int depth, class Element>
HWY_INLINE void sweep(const Product& product, const Element* weights, Count first, Count ahead) {
  const Count rows = product.rows;
  const Count stride = product.weight_stride;
  float x[most_streamed_rows][depth];
  float* y[most_streamed_rows];
  for (Count r = 0; r < rows; ++r) {
    std::copy_n(product.x[r] + first, depth, x[r]);
    y[r] = product.y[r];
  }
  for_lanes(
      product.columns, [&](auto tag, Count column) HWY_ATTR __attribute__((always_inline)) {
        const Element* start = weights + first * stride + column;
        if (column % (cache_line_bytes / sizeof(Element)) == 0) {
#pragma GCC unroll 8
          for (int k = 0; k < depth; ++k) prefetch(start + k * stride, ahead);
        }
        hn::Vec<decltype(tag)> w[depth];
#pragma GCC unroll 8
        for (int k = 0; k < depth; ++k) w[k] = load(tag, start + k * stride);
        for (Count r = 0; r < rows; ++r) {
          auto sum = load(tag, y[r] + column);
#pragma GCC unroll 8
          for (int k = 0; k < depth; ++k) sum = hn::MulAdd(hn::Set(tag, x[r][k]), w[k], sum);
          store(tag, sum, y[r] + column);
        }
      });
}

/// For weights laid out [depth, columns].
template <class Element>
void multiply_by_sweeps(const Product& product, const Element* weights) {
  const Count ahead = prefetch_distance<Element>(product.columns, product.weight_stride, swept_rows);
  Count k = 0;
  for (; k + swept_rows <= product.depth; k += swept_rows) sweep<swept_rows>(product, weights, k, ahead);
  for (; k < product.depth; ++k) sweep<1>(product, weights, k, ahead);
}

inline void multiply_streamed(const Product& product) {
  with_elements(product.weight, [&](const auto* weights) HWY_ATTR {
    if (product.transposed) return multiply_by_sweeps(product, weights);
    multiply_by_dots(product, weights);
  });
}
