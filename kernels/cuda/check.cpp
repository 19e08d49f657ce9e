#include "kernels/cuda/check.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace spillcast::kernels::cuda {
namespace {

constexpr const char* free_memory = "Lower the budget, or close other programs that hold memory.";
constexpr const char* look_at_card = "Check the card with nvidia-smi. If it is healthy, please report this.";

std::string fix_for(cudaError_t status) {
  switch (status) {
    case cudaErrorMemoryAllocation: return free_memory;
    case cudaErrorInsufficientDriver:
    case cudaErrorUnsupportedPtxVersion:
      return fmt::format("Install an NVIDIA driver for CUDA {}.{} or later.", CUDART_VERSION / 1000,
                         CUDART_VERSION % 1000 / 10);
    case cudaErrorSystemDriverMismatch: return "Restart the machine, so that it loads the updated driver.";
    case cudaErrorNoDevice: return "Check that nvidia-smi lists a card, and CUDA_VISIBLE_DEVICES allows it.";
    case cudaErrorNoKernelImageForDevice:
      return "Build with this card's compute capability in SPILLCAST_CUDA_ARCHITECTURES.";
    case cudaErrorIllegalAddress:
    case cudaErrorMisalignedAddress:
    case cudaErrorLaunchFailure:
      return "An earlier kernel failed. Run under compute-sanitizer to find it, and please report this.";
    default: return look_at_card;
  }
}

Error call_error(bool lacks_memory, std::string_view call, const char* cause, const char* name,
                 const std::string& fix) {
  return {lacks_memory ? ErrorKind::does_not_fit : ErrorKind::failed, std::string(call),
          fmt::format("{} ({})", cause, name), fix};
}

}  // namespace

void check(cudaError_t status, std::string_view call) {
  if (succeeded(status)) return;
  throw call_error(status == cudaErrorMemoryAllocation, call, cudaGetErrorString(status),
                   cudaGetErrorName(status), fix_for(status));
}

void check(cublasStatus_t status, std::string_view call) {
  if (succeeded(status)) return;
  const bool lacks_memory = status == CUBLAS_STATUS_ALLOC_FAILED;
  throw call_error(lacks_memory, call, cublasGetStatusString(status), cublasGetStatusName(status),
                   lacks_memory ? free_memory : look_at_card);
}

bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

bool succeeded(cublasStatus_t status) noexcept {
  if (status != CUBLAS_STATUS_SUCCESS) cudaGetLastError();
  return status == CUBLAS_STATUS_SUCCESS;
}

}  // namespace spillcast::kernels::cuda
