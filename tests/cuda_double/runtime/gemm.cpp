#include "tests/cuda_double/runtime/gemm.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <bit>
#include <vector>

namespace spillcast::cuda_double {
namespace {

/// Loops of this fixed length become vector instructions.
constexpr std::int64_t run = 16;

const std::vector<float>& all_halves() {
  static const std::vector<float> table = [] {
    std::vector<float> values(1 << 16);
    for (unsigned bits = 0; bits < values.size(); ++bits) {
      values[bits] = __half2float(__half_raw{static_cast<unsigned short>(bits)});
    }
    return values;
  }();
  return table;
}

/// A column in fp32: in place if it is stored so, or else in `buffer`.
const float* column_of(const Stored& matrix, std::int64_t column, std::vector<float>& buffer) {
  const std::byte* start = matrix.data + column * matrix.leading * matrix.element_bytes();
  if (matrix.type == CUDA_R_32F) return reinterpret_cast<const float*>(start);
  const auto* bits = reinterpret_cast<const std::uint16_t*>(start);
  const float* halves = matrix.type == CUDA_R_16F ? all_halves().data() : nullptr;
  buffer.resize(matrix.rows);
  for (std::int64_t row = 0; row < matrix.rows; ++row) {
    buffer[row] = halves ? halves[bits[row]] : std::bit_cast<float>(std::uint32_t{bits[row]} << 16);
  }
  return buffer.data();
}

float dot(const float* a, const float* b, std::int64_t count) {
  float sums[run] = {};
  std::int64_t first = 0;
  for (; first + run <= count; first += run) {
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < run; ++i) sums[i] += a[first + i] * b[first + i];
  }
  float total = 0;
  for (; first < count; ++first) total += a[first] * b[first];
  for (const float sum : sums) total += sum;
  return total;
}

void add_scaled(float* __restrict sums, float factor, const float* __restrict values, std::int64_t count) {
  std::int64_t first = 0;
  for (; first + run <= count; first += run) {
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < run; ++i) sums[first + i] += factor * values[first + i];
  }
  for (; first < count; ++first) sums[first] += factor * values[first];
}

/// op(b), densely, column by column.
std::vector<float> right_factor(const Gemm& gemm, std::int64_t depth) {
  std::vector<float> dense(gemm.b.rows * gemm.b.columns);
  std::vector<float> buffer;
  for (std::int64_t column = 0; column < gemm.b.columns; ++column) {
    const float* values = column_of(gemm.b, column, buffer);
    for (std::int64_t row = 0; row < gemm.b.rows; ++row) {
      dense[gemm.transpose_b ? row * depth + column : column * depth + row] = values[row];
    }
  }
  return dense;
}

void write_result(const Gemm& gemm, const std::vector<float>& product) {
  const Stored& c = gemm.c;
  std::vector<float> buffer;
  for (std::int64_t column = 0; column < c.columns; ++column) {
    const float* old = column_of(c, column, buffer);
    for (std::int64_t row = 0; row < c.rows; ++row) {
      const float value =
          gemm.alpha * product[column * c.rows + row] + (gemm.beta == 0 ? 0 : gemm.beta * old[row]);
      const std::int64_t index = column * c.leading + row;
      if (c.type == CUDA_R_32F) reinterpret_cast<float*>(c.data)[index] = value;
      if (c.type == CUDA_R_16F) reinterpret_cast<__half*>(c.data)[index] = __float2half_rn(value);
      if (c.type == CUDA_R_16BF) reinterpret_cast<__nv_bfloat16*>(c.data)[index] = __float2bfloat16_rn(value);
    }
  }
}

}  // namespace

void multiply(const Gemm& gemm) {
  const std::int64_t rows = gemm.c.rows;
  const std::int64_t depth = gemm.transpose_a ? gemm.a.rows : gemm.a.columns;
  const std::vector<float> b = right_factor(gemm, depth);
  std::vector<float> product(rows * gemm.c.columns);
  std::vector<float> buffer;
  // The weights, which are `a`, are read once and in order.
  for (std::int64_t stored = 0; stored < gemm.a.columns; ++stored) {
    const float* a = column_of(gemm.a, stored, buffer);
    for (std::int64_t column = 0; column < gemm.c.columns; ++column) {
      if (gemm.transpose_a) {
        product[column * rows + stored] = dot(a, &b[column * depth], depth);
      } else {
        add_scaled(&product[column * rows], b[column * depth + stored], a, rows);
      }
    }
  }
  write_result(gemm, product);
}

}  // namespace spillcast::cuda_double
