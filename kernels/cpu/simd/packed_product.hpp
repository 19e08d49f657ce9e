// Products of many rows. A block of weights is widened into panels of [depth][panel_columns], and each tile
// of y is summed in registers. x is read where it lies.
//
// This is used in place of OpenBLAS 0.3.21 and oneDNN 2.6. On one Zen 3 core with fp32 weights, it came
// within 4% of the better of them from 128 rows up, and was faster on few rows. Their sgemm would need a
// widened copy of 16-bit weights, and they took 6 and 25 ms to load, and 4 and 7 MiB.

/// The sums take 12 of AVX2's 16 registers, or 24 of the 32 that AVX-512 and NEON have.
inline constexpr int tile_rows = 6;
inline constexpr int tile_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;
inline constexpr Count panel_columns = tile_vectors * lanes;
static_assert(packed_columns % panel_columns == 0);

HWY_INLINE float* packed_column(float* packed, Count depth, Count column) {
  return packed + column / panel_columns * panel_columns * depth + column % panel_columns;
}

/// For weights laid out [depth, columns].
template <class Element>
void pack_by_copying(const Product& product, const Element* weights, float* packed) {
  const Count depth = product.depth;
  const Count ahead = 8 * product.weight_stride * sizeof(Element);
  for (Count k = 0; k < depth; ++k) {
    const Element* row = weights + k * product.weight_stride;
    for_lanes(product.columns, [=](auto tag, Count column) HWY_ATTR {
      prefetch(row + column, ahead);
      store(tag, load(tag, row + column), packed_column(packed, depth, column) + k * panel_columns);
    });
  }
}

#if HWY_TARGET != HWY_SCALAR
template <class Element>
HWY_INLINE void transpose_four_by_four(const Element* from, Count stride, float* to) {
  const hn::FixedTag<float, 4> four;
  const auto a = load(four, from);
  const auto b = load(four, from + stride);
  const auto c = load(four, from + 2 * stride);
  const auto d = load(four, from + 3 * stride);
  const auto low_ac = hn::InterleaveLower(four, a, c);
  const auto low_bd = hn::InterleaveLower(four, b, d);
  const auto high_ac = hn::InterleaveUpper(four, a, c);
  const auto high_bd = hn::InterleaveUpper(four, b, d);
  store(four, hn::InterleaveLower(four, low_ac, low_bd), to);
  store(four, hn::InterleaveUpper(four, low_ac, low_bd), to + panel_columns);
  store(four, hn::InterleaveLower(four, high_ac, high_bd), to + 2 * panel_columns);
  store(four, hn::InterleaveUpper(four, high_ac, high_bd), to + 3 * panel_columns);
}
#endif

/// For weights laid out [columns, depth].
template <class Element>
void pack_by_transposing(const Product& product, const Element* weights, float* packed) {
  const Count depth = product.depth;
  const Count stride = product.weight_stride;
  for (Count column = 0; column < product.columns; column += 4) {
    const Count columns = std::min<Count>(4, product.columns - column);
    const Element* from = weights + column * stride;
    Count k = 0;
#if HWY_TARGET != HWY_SCALAR
    float* to = packed_column(packed, depth, column);
    for (; columns == 4 && k + 4 <= depth; k += 4) {
      // Each step asks for one of the four rows that come after the next four.
      prefetch(from + k, (8 + k / 4 % 4) * stride * sizeof(Element));
      transpose_four_by_four(from + k, stride, to + k * panel_columns);
    }
#endif
    for (; k < depth; ++k) {
      for (Count c = 0; c < columns; ++c) {
        store(Single(), load(Single(), from + c * stride + k),
              packed_column(packed, depth, column + c) + k * panel_columns);
      }
    }
  }
}

template <int rows>
HWY_INLINE void multiply_tile(const float* const* x, const float* panel, Count depth, float* const* y,
                              Count column, Count columns) {
  const Wide wide;
  Vector sums[rows][tile_vectors];
#pragma GCC unroll 8
  for (int r = 0; r < rows; ++r) {
    prefetch(y[r] + column, (panel_columns - 1) * sizeof(float));
#pragma GCC unroll 4
    for (int v = 0; v < tile_vectors; ++v) sums[r][v] = hn::Zero(wide);
  }
#pragma GCC unroll 4
  for (Count k = 0; k < depth; ++k) {
#pragma GCC unroll 8
    for (int r = 0; r < rows; ++r) {
      const Vector factor = hn::Set(wide, x[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < tile_vectors; ++v) {
        sums[r][v] = hn::MulAdd(factor, hn::Load(wide, panel + k * panel_columns + v * lanes), sums[r][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int r = 0; r < rows; ++r) {
    float* to = y[r] + column;
    if (columns >= panel_columns) {
#pragma GCC unroll 4
      for (int v = 0; v < tile_vectors; ++v) {
        store(wide, hn::Add(load(wide, to + v * lanes), sums[r][v]), to + v * lanes);
      }
    } else {
      float edge[panel_columns];
#pragma GCC unroll 4
      for (int v = 0; v < tile_vectors; ++v) store(wide, sums[r][v], edge + v * lanes);
      for (Count c = 0; c < columns; ++c) to[c] += edge[c];
    }
  }
}

template <int rows>
HWY_NOINLINE void multiply_strip(const Product& product, Count row, const float* packed) {
  const float* x[rows];
  float* y[rows];
#pragma GCC unroll 8
  for (int r = 0; r < rows; ++r) {
    x[r] = product.x[row + r];
    y[r] = product.y[row + r];
  }
  const Count depth = product.depth;
  Count coming_row = row + rows;
  const Count coming_end = std::min(product.rows, coming_row + tile_rows);
  for (Count column = 0; column < product.columns; column += panel_columns) {
    // The next strip of x is requested a row per tile.
    if (coming_row < coming_end) {
      const float* coming = product.x[coming_row++];
      for (Count k = 0; k < depth; k += cache_line_bytes / sizeof(float)) prefetch(coming + k, 0);
    }
    multiply_tile<rows>(x, packed + column * depth, depth, y, column, product.columns - column);
  }
}

inline void multiply_panels(const Product& product, const float* packed) {
  for (Count row = 0; row < product.rows; row += tile_rows) {
    with_constant<tile_rows>(product.rows - row,
                             [&](auto rows) HWY_ATTR { multiply_strip<rows()>(product, row, packed); });
  }
}

inline void multiply_packed(const Product& product, float* packed) {
  if (const Count edge = product.columns % panel_columns; edge != 0) {
    std::fill_n(packed + (product.columns - edge) * product.depth, panel_columns * product.depth, 0.0F);
  }
  with_elements(product.weight, [&](const auto* weights) HWY_ATTR {
    if (product.transposed) return pack_by_copying(product, weights, packed);
    pack_by_transposing(product, weights, packed);
  });
  multiply_panels(product, packed);
}

inline void pack_rows(const Product& product, Count first, Count depth, float* packed) {
  for (Count column = 0; column < product.columns; column += panel_columns) {
    const Range columns{column, std::min(product.columns, column + panel_columns)};
    const Product panel = product.part({}, columns, {0, product.depth});
    float* to = packed + column * depth + first * panel_columns;
    if (columns.size() < panel_columns) std::fill_n(to, product.depth * panel_columns, 0.0F);
    pack_by_transposing(panel, static_cast<const float*>(panel.weight.data), to);
  }
}
