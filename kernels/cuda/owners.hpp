#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>

#include "kernels/cuda/check.hpp"

/// Move-only owners of CUDA's resources. Code that merely uses one takes the handle from `get()`.
namespace spillcast::kernels::cuda {

template <auto release>
struct Release {
  template <class Resource>
  void operator()(Resource* resource) const noexcept {
    succeeded(release(resource));
  }
};

using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Release<cudaStreamDestroy>>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Release<cudaEventDestroy>>;
using Blas = std::unique_ptr<std::remove_pointer_t<cublasHandle_t>, Release<cublasDestroy>>;
using DeviceMemory = std::unique_ptr<std::byte, Release<cudaFree>>;
using PinnedMemory = std::unique_ptr<std::byte, Release<cudaFreeHost>>;
using Registration = std::unique_ptr<void, Release<cudaHostUnregister>>;

enum class Timing : bool { off, on };

/// Non-blocking, so never ordered with stream 0.
Stream make_stream();
Event make_event(Timing timing);
Blas make_blas();

DeviceMemory allocate_device(std::size_t bytes);
DeviceMemory allocate_managed(std::size_t bytes);

// Systems limit pinned memory, so a refusal is normal: these two then return null. Both map the memory.

PinnedMemory try_allocate_pinned(std::size_t bytes);
/// A mapping that the process cannot write must be `read_only`.
Registration try_register(const void* data, std::size_t bytes, bool read_only);

/// Where kernels find pinned or registered memory. It may differ from the host's address.
void* device_address(const void* host);

}  // namespace spillcast::kernels::cuda
