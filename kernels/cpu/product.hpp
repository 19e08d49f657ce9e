#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

inline Weights skip(Weights weights, std::int64_t elements) {
  if (weights.data == nullptr) return weights;
  return {static_cast<const std::byte*>(weights.data) + elements * bytes_of(weights.precision),
          weights.precision};
}

/// Rows that lie a stride apart, or at listed offsets, so that an expert's rows need no gathering.
template <class Element>
struct Rows {
  Element* data = nullptr;
  std::int64_t stride = 0;
  const std::int64_t* offsets = nullptr;

  Element* operator[](std::int64_t row) const { return data + (offsets ? offsets[row] : row * stride); }
  Rows from(std::int64_t row, std::int64_t column) const {
    if (data == nullptr) return *this;
    return offsets ? Rows{data + column, 0, offsets + row} : Rows{data + row * stride + column, stride};
  }
};

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
};

/// Up to this many rows, weights are used as they stream from memory. Above it, packing them first pays.
constexpr std::int64_t most_dotted_rows = 32;
/// The same for transposed weights.
constexpr std::int64_t most_swept_rows = 8;

/// y[rows, columns] += x[rows, depth] * weight^T, where the weight is [columns, depth], or the reverse.
struct Product {
  Rows<const float> x;
  Weights weight;
  std::int64_t weight_stride = 0;
  bool transposed = false;
  Rows<float> y;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;

  bool streams() const { return rows <= (transposed ? most_swept_rows : most_dotted_rows); }

  Product part(Range of_rows, Range of_columns, Range of_depth) const {
    const std::int64_t first_weight = transposed ? of_depth.begin * weight_stride + of_columns.begin
                                                 : of_columns.begin * weight_stride + of_depth.begin;
    return {x.from(of_rows.begin, of_depth.begin),
            skip(weight, first_weight),
            weight_stride,
            transposed,
            y.from(of_rows.begin, of_columns.begin),
            of_rows.size(),
            of_columns.size(),
            of_depth.size()};
  }
};

/// A packed block of weights stays in the level 2 cache, and a strip of x that deep in level 1.
constexpr std::int64_t packed_columns = 192;
constexpr std::int64_t packed_depth = 256;

}  // namespace spillcast::kernels::cpu
