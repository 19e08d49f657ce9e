// Products of a few rows, which use each weight as it arrives from memory. They work on several weight rows
// at once, taken from bands far apart, so that each band is one long sequential read. Neighbouring rows would
// interleave within a page, which defeats the hardware prefetcher and halves the speed.

/// Short rows with gaps between them are one head's in a KV cache. The hardware does not follow those, so
/// this asks for the next head's, which lies just after.
template <class Element>
HWY_INLINE void prefetch_gapped(const Element* row, Count elements, Count stride) {
  constexpr Count widest_head = 256;
  if (stride == elements || elements > widest_head) return;
  for (Count i = 0; i < elements; i += cache_line_bytes / sizeof(Element))
    prefetch(row + i, elements * sizeof(Element));
}

/// 3 by 4 sums, 3 vectors of x and one of weights fill AVX2's 16 registers.
inline constexpr int dot_rows = 3;
inline constexpr int dot_bands = 4;

/// Sums the lanes of four vectors together, in half the steps that one at a time would take.
HWY_INLINE void sum_each(const Vector (&sums)[dot_bands], float* totals) {
#if HWY_TARGET == HWY_SCALAR
  for (int band = 0; band < dot_bands; ++band) totals[band] = sum_of(sums[band]);
#else
  const auto fold = [](Vector a, Vector b) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(Wide(), a, b), hn::InterleaveUpper(Wide(), a, b));
  };
  float quartets[lanes];
  store(Wide(), fold(fold(sums[0], sums[2]), fold(sums[1], sums[3])), quartets);
  const hn::FixedTag<float, 4> four;
  auto total = load(four, quartets);
  for (Count i = 4; i < lanes; i += 4) total = hn::Add(total, load(four, quartets + i));
  store(four, total, totals);
#endif
}

/// Adds to y's columns `column`, `column + band_columns` and so on, as far as they exist.
template <int rows, class Element>
HWY_INLINE void dot_tile(const Product& product, const Element* const* w, Count row, Count column,
                         Count band_columns) {
  const Wide wide;
  const float* x[rows];
  Vector sums[rows][dot_bands];
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) {
    x[r] = product.x[row + r];
#pragma GCC unroll 4
    for (Vector& sum : sums[r]) sum = hn::Zero(wide);
  }
  const Count depth = product.depth;
  Count k = 0;
  for (; k + lanes <= depth; k += lanes) {
#pragma GCC unroll 4
    for (int band = 0; band < dot_bands; ++band) {
      const Vector weight = load(wide, w[band] + k);
#pragma GCC unroll 4
      for (int r = 0; r < rows; ++r) sums[r][band] = hn::MulAdd(load(wide, x[r] + k), weight, sums[r][band]);
    }
  }
  float totals[rows][dot_bands];
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) sum_each(sums[r], totals[r]);
  for (; k < depth; ++k) {
    for (int r = 0; r < rows; ++r) {
      for (int band = 0; band < dot_bands; ++band) {
        totals[r][band] += x[r][k] * hn::GetLane(load(Single(), w[band] + k));
      }
    }
  }
#pragma GCC unroll 4
  for (int r = 0; r < rows; ++r) {
    float* y = product.y[row + r] + column;
#pragma GCC unroll 4
    for (int band = 0; band < dot_bands; ++band) {
      if (column + band * band_columns < product.columns) y[band * band_columns] += totals[r][band];
    }
  }
}

/// For weights laid out [columns, depth].
template <class Element>
void multiply_by_dots(const Product& product, const Element* weights) {
  const Count band_columns = (product.columns + dot_bands - 1) / dot_bands;
  const Count stride = product.weight_stride;
  for (Count column = 0; column < band_columns; ++column) {
    const Element* w[dot_bands];
    for (int band = 0; band < dot_bands; ++band) {
      w[band] = weights + std::min(column + band * band_columns, product.columns - 1) * stride;
      prefetch_gapped(w[band], product.depth, stride);
    }
    // Tiles of nearly equal height, since one of a single row would leave the multipliers half idle.
    for (Count row = 0; row < product.rows;) {
      const Count left = product.rows - row;
      const Count rows = left == dot_rows + 1 ? left / 2 : std::min<Count>(left, dot_rows);
      with_constant<dot_rows>(
          rows, [&](auto height) HWY_ATTR { dot_tile<height()>(product, w, row, column, band_columns); });
      row += rows;
    }
  }
}

/// The weight rows added to y in one pass over it.
inline constexpr int swept_bands = 8;

template <int bands, class Element>
HWY_INLINE void sweep(const Product& product, const Element* weights, Count first, Count band_depth) {
  const Count rows = product.rows;
  const Count stride = product.weight_stride;
  const Element* start = weights + first * stride;
  float x[most_swept_rows][bands];
  float* y[most_swept_rows];
  for (Count r = 0; r < rows; ++r) {
#pragma GCC unroll 8
    for (int band = 0; band < bands; ++band) x[r][band] = product.x[r][first + band * band_depth];
    y[r] = product.y[r];
  }
  const Count band_stride = band_depth * stride;
  for (int band = 0; band < bands; ++band)
    prefetch_gapped(start + band * band_stride, product.columns, stride);
  for_lanes(
      product.columns, [&](auto tag, Count column) HWY_ATTR __attribute__((always_inline)) {
        hn::Vec<decltype(tag)> w[bands];
#pragma GCC unroll 8
        for (int band = 0; band < bands; ++band) w[band] = load(tag, start + band * band_stride + column);
        for (Count r = 0; r < rows; ++r) {
          auto sum = load(tag, y[r] + column);
#pragma GCC unroll 8
          for (int band = 0; band < bands; ++band) sum = hn::MulAdd(hn::Set(tag, x[r][band]), w[band], sum);
          store(tag, sum, y[r] + column);
        }
      });
}

/// For weights laid out [depth, columns].
template <class Element>
void multiply_by_sweeps(const Product& product, const Element* weights) {
  const Count band_depth = product.depth / swept_bands;
  for (Count k = 0; k < band_depth; ++k) sweep<swept_bands>(product, weights, k, band_depth);
  for (Count k = band_depth * swept_bands; k < product.depth; ++k) sweep<1>(product, weights, k, 0);
}

inline void multiply_streamed(const Product& product) {
  with_elements(product.weight, [&](const auto* weights) HWY_ATTR {
    if (product.transposed) return multiply_by_sweeps(product, weights);
    multiply_by_dots(product, weights);
  });
}
