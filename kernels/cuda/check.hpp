#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <string_view>

namespace spillcast::kernels::cuda {

// Every CUDA and cuBLAS call goes through one of these. Both clear the runtime's last error, so that a later
// call is not blamed for it.

/// Throws an `Error` that names `call`, the cause and the fix. Lack of memory is `does_not_fit`.
void check(cudaError_t status, std::string_view call);
void check(cublasStatus_t status, std::string_view call);

/// For destructors, and for calls that have a fallback.
bool succeeded(cudaError_t status) noexcept;
bool succeeded(cublasStatus_t status) noexcept;

}  // namespace spillcast::kernels::cuda
