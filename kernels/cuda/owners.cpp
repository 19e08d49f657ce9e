#include "kernels/cuda/owners.hpp"

#include <fmt/format.h>

namespace spillcast::kernels::cuda {

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return Stream(stream);
}

Event make_event(Timing timing) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, timing == Timing::on ? cudaEventDefault : cudaEventDisableTiming),
        "cudaEventCreateWithFlags");
  return Event(event);
}

Blas make_blas() {
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas), "cublasCreate");
  return Blas(blas);
}

DeviceMemory allocate_device(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes), fmt::format("cudaMalloc of {} bytes", bytes));
  return DeviceMemory(static_cast<std::byte*>(data));
}

DeviceMemory allocate_managed(std::size_t bytes) {
  void* data = nullptr;
  check(cudaMallocManaged(&data, bytes, cudaMemAttachGlobal),
        fmt::format("cudaMallocManaged of {} bytes", bytes));
  return DeviceMemory(static_cast<std::byte*>(data));
}

PinnedMemory try_allocate_pinned(std::size_t bytes) {
  void* data = nullptr;
  if (!succeeded(cudaHostAlloc(&data, bytes, cudaHostAllocMapped))) return nullptr;
  return PinnedMemory(static_cast<std::byte*>(data));
}

Registration try_register(const void* data, std::size_t bytes, bool read_only) {
  void* address = const_cast<void*>(data);
  const unsigned flags = cudaHostRegisterMapped | (read_only ? cudaHostRegisterReadOnly : 0);
  return Registration(succeeded(cudaHostRegister(address, bytes, flags)) ? address : nullptr);
}

void* device_address(const void* host) {
  void* address = nullptr;
  check(cudaHostGetDevicePointer(&address, const_cast<void*>(host), 0), "cudaHostGetDevicePointer");
  return address;
}

}  // namespace spillcast::kernels::cuda
