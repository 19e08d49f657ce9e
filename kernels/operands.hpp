#pragma once

#include <cstdint>

namespace spillcast::kernels {

enum class Precision : std::uint8_t { fp32, fp16, bf16 };

constexpr std::int64_t bytes_of(Precision precision) {
  return precision == Precision::fp32 ? 4 : 2;
}

/// Row-major. `stride` counts elements, and is larger than `columns` in a view of some columns.
template <class Element>
struct Matrix {
  Element* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t stride = 0;

  constexpr Element* row(std::int64_t index) const { return data + index * stride; }
};

using Input = Matrix<const float>;
using Output = Matrix<float>;

/// Densely packed weights, at any address for the CPU and aligned to their element size for a GPU.
/// Null where a bias is absent.
struct Weights {
  const void* data = nullptr;
  Precision precision = Precision::fp32;
};

}  // namespace spillcast::kernels
