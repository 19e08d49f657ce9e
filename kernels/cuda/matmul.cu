#include "kernels/cuda/map.cuh"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

/// Tensor cores want rows that start at multiples of 16 bytes.
constexpr std::int64_t narrow_row_multiple = 8;
/// A chunk of whole tiles wastes none of cuBLAS's work.
constexpr std::int64_t chunk_row_multiple = 128;

struct FillWithBias {
  Weights bias;
  Output y;

  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    store(y.row(row) + column, load<count>(bias, column));
  }
};

struct NarrowRows {
  Input x;
  void* narrowed;
  std::int64_t stride;
  Precision precision;

  template <int count>
  __device__ void apply(std::int64_t row, std::int64_t column) const {
    store(narrowed, precision, row * stride + column, load<count>(x.row(row) + column));
  }
};

cudaDataType type_of(Precision precision) {
  if (precision == Precision::fp32) return CUDA_R_32F;
  return precision == Precision::fp16 ? CUDA_R_16F : CUDA_R_16BF;
}

/// `rows` rows of y from `first_row` on; `x` holds them in the weight's precision.
/// cuBLAS is column-major, so it is asked for the transpose: y^T = weight * x^T.
void multiply(const Matmul& matmul, const void* x, std::int64_t x_stride, std::int64_t first_row,
              std::int64_t rows, cublasHandle_t blas) {
  const float alpha = 1;
  const float beta = matmul.bias.data ? 1 : 0;
  const int outputs = static_cast<int>(matmul.y.columns);
  const int inputs = static_cast<int>(matmul.x.columns);
  const cudaDataType type = type_of(matmul.weight.precision);
  // A single row may come with any stride, but cuBLAS refuses one below the row's length.
  check(cublasGemmEx(
            blas, matmul.transposed ? CUBLAS_OP_N : CUBLAS_OP_T, CUBLAS_OP_N, outputs, static_cast<int>(rows),
            inputs, &alpha, matmul.weight.data, type, matmul.transposed ? outputs : inputs, x, type,
            static_cast<int>(greater(x_stride, inputs)), &beta, matmul.y.row(first_row), CUDA_R_32F,
            static_cast<int>(greater(matmul.y.stride, outputs)), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

/// cuBLAS wants both factors in one type, so the activations are rounded to the weight's.
void multiply_narrowed(const Matmul& matmul, const Queue& queue) {
  const Precision precision = matmul.weight.precision;
  const std::int64_t stride = divide_up(matmul.x.columns, narrow_row_multiple) * narrow_row_multiple;
  require_at_most(stride, queue.scratch_bytes / bytes_of(precision), "inputs of a matrix product");
  std::int64_t chunk = queue.scratch_bytes / (stride * bytes_of(precision));
  if (chunk > chunk_row_multiple) chunk -= chunk % chunk_row_multiple;

  for (std::int64_t first = 0; first < matmul.x.rows; first += chunk) {
    const Input x{matmul.x.row(first), lesser(chunk, matmul.x.rows - first), matmul.x.columns,
                  matmul.x.stride};
    map("narrow activations", NarrowRows{x, queue.scratch, stride, precision}, x.rows, x.columns, all_wide(x),
        queue.stream);
    multiply(matmul, queue.scratch, stride, first, x.rows, queue.blas);
  }
}

}  // namespace

void enqueue(const Matmul& matmul, const Queue& queue) {
  if (matmul.bias.data) {
    map("bias", FillWithBias{matmul.bias, matmul.y}, matmul.y.rows, matmul.y.columns,
        all_wide(matmul.bias, matmul.y), queue.stream);
  }
  if (matmul.weight.precision == Precision::fp32) {
    multiply(matmul, matmul.x.data, matmul.x.stride, 0, matmul.x.rows, queue.blas);
  } else {
    multiply_narrowed(matmul, queue);
  }
}

}  // namespace spillcast::kernels::cuda
