#include <cublas_v2.h>

#include <algorithm>

#include "tests/cuda_double/runtime/context.hpp"
#include "tests/cuda_double/runtime/gemm.hpp"

using namespace spillcast::cuda_double;

namespace {

cublasStatus_t status_of(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return CUBLAS_STATUS_SUCCESS;
    case cudaErrorMemoryAllocation: return CUBLAS_STATUS_ALLOC_FAILED;
    case cudaErrorInvalidValue: return CUBLAS_STATUS_INVALID_VALUE;
    case cudaErrorNotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
    case cudaErrorInsufficientDriver:
    case cudaErrorNoDevice:
    case cudaErrorInvalidResourceHandle: return CUBLAS_STATUS_NOT_INITIALIZED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

template <class Body>
cublasStatus_t with_handle(const char* function, cublasHandle_t handle, Body body,
                           Needs needs = Needs::device) {
  const auto find_and_run = [&](Context& state) {
    const auto found = state.blas_handles.find(handle);
    if (found == state.blas_handles.end())
      return state.misuse(cudaErrorInvalidResourceHandle, "no such handle");
    return body(state, found->second);
  };
  return status_of(call(function, find_and_run, needs));
}

/// Points the matrix at its real bytes, unless the device cannot reach them all.
bool resolve(const MemoryMap& memory, Stored& matrix) {
  const Region* region = memory.find(matrix.data);
  if (!region || !region->kernels_reach() || matrix.data + matrix.bytes() > region->start + region->bytes) {
    return false;
  }
  matrix.data = region->behind(matrix.data);
  return reinterpret_cast<std::uintptr_t>(matrix.data) % matrix.element_bytes() == 0;
}

void run_gemm(Context& state, Gemm gemm, std::span<std::byte> workspace) {
  if (!resolve(state.memory, gemm.a) || !resolve(state.memory, gemm.b) || !resolve(state.memory, gemm.c) ||
      (!workspace.empty() && !state.memory.find(workspace.data()))) {
    return state.fault(cudaErrorIllegalAddress, "cuBLAS was given memory that the device cannot reach");
  }
  // cuBLAS may use any of its workspace. Spoiling both ends shows a caller who keeps data there.
  const std::size_t spoiled = std::min<std::size_t>(workspace.size(), 4096);
  if (spoiled > 0) {
    poison(workspace.first(spoiled));
    poison(workspace.last(spoiled));
  }
  multiply(gemm);
}

Stored stored(const void* data, cudaDataType type, int rows, int columns, int leading, bool transposed) {
  return {static_cast<std::byte*>(const_cast<void*>(data)), type, transposed ? columns : rows,
          transposed ? rows : columns, leading};
}

}  // namespace

const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "CUBLAS_STATUS_SUCCESS";
    case CUBLAS_STATUS_ALLOC_FAILED: return "CUBLAS_STATUS_ALLOC_FAILED";
    case CUBLAS_STATUS_INVALID_VALUE: return "CUBLAS_STATUS_INVALID_VALUE";
    case CUBLAS_STATUS_NOT_SUPPORTED: return "CUBLAS_STATUS_NOT_SUPPORTED";
    case CUBLAS_STATUS_NOT_INITIALIZED: return "CUBLAS_STATUS_NOT_INITIALIZED";
    default: return "CUBLAS_STATUS_EXECUTION_FAILED";
  }
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS ? "no error" : "the cuBLAS call failed";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return status_of(call("cublasCreate", [&](Context& state) {
    *handle = handle_numbered<cublasHandle_t>(state.last_number);
    state.blas_handles[*handle] = {};
    return cudaSuccess;
  }));
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const auto body = [&](Context& state, BlasHandle&) {
    state.blas_handles.erase(handle);
    state.scheduler.run_all();
    return cudaSuccess;
  };
  return with_handle("cublasDestroy", handle, body, Needs::release);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t streamId) {
  return with_handle("cublasSetStream", handle, [&](Context&, BlasHandle& blas) {
    blas = {streamId, {}};
    return cudaSuccess;
  });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t workspaceSizeInBytes) {
  return with_handle("cublasSetWorkspace", handle, [&](Context& state, BlasHandle& blas) {
    const std::span bytes(static_cast<std::byte*>(workspace), workspaceSizeInBytes);
    const Region* region = state.memory.find(workspace);
    if (reinterpret_cast<std::uintptr_t>(workspace) % 256 != 0 || !region ||
        region->origin != Origin::device || bytes.data() + bytes.size() > region->start + region->bytes) {
      return state.misuse(cudaErrorInvalidValue, "the workspace is not device memory aligned to 256 bytes");
    }
    blas.workspace = bytes;
    return cudaSuccess;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t /*mode*/) {
  return with_handle(__func__, handle, [](Context&, BlasHandle&) { return cudaSuccess; });
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                            int n, int k, const void* alpha, const void* A, cudaDataType Atype, int lda,
                            const void* B, cudaDataType Btype, int ldb, const void* beta, void* C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t /*algo*/) {
  return with_handle(__func__, handle, [&](Context& state, BlasHandle& blas) {
    if (computeType != CUBLAS_COMPUTE_32F || Atype != Btype || (Ctype != Atype && Ctype != CUDA_R_32F) ||
        (Atype != CUDA_R_32F && Atype != CUDA_R_16F && Atype != CUDA_R_16BF)) {
      return state.misuse(cudaErrorNotSupported, "these types do not go with fp32 accumulation");
    }
    const Gemm gemm{stored(A, Atype, m, k, lda, transa != CUBLAS_OP_N),
                    stored(B, Btype, k, n, ldb, transb != CUBLAS_OP_N),
                    stored(C, Ctype, m, n, ldc, false),
                    transa != CUBLAS_OP_N,
                    transb != CUBLAS_OP_N,
                    *static_cast<const float*>(alpha),
                    *static_cast<const float*>(beta)};
    if (m < 0 || n < 0 || k <= 0 || lda < gemm.a.rows || ldb < gemm.b.rows || ldc < m) {
      return state.misuse(cudaErrorInvalidValue, "a size or a leading dimension is too small");
    }
    if (m == 0 || n == 0) return cudaSuccess;
    return state.enqueue(blas.stream,
                         {[&state, gemm, workspace = blas.workspace] { run_gemm(state, gemm, workspace); }},
                         Report{Report::Kind::kernel});
  });
}
