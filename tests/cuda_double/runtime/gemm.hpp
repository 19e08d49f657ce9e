#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>

namespace spillcast::cuda_double {

/// A column-major matrix, as it is stored.
struct Stored {
  std::byte* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t leading = 0;

  std::int64_t element_bytes() const { return type == CUDA_R_32F ? 4 : 2; }
  std::int64_t bytes() const { return ((columns - 1) * leading + rows) * element_bytes(); }
};

/// c = alpha * op(a) * op(b) + beta * c, summed in fp32. With beta 0, c is not read.
struct Gemm {
  Stored a;
  Stored b;
  Stored c;
  bool transpose_a = false;
  bool transpose_b = false;
  float alpha = 1;
  float beta = 0;
};

void multiply(const Gemm& gemm);

}  // namespace spillcast::cuda_double
