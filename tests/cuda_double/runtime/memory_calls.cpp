#include <algorithm>

#include "tests/cuda_double/runtime/context.hpp"

using namespace spillcast::cuda_double;

namespace {

std::size_t free_bytes(const Context& state) {
  const std::size_t used = state.card.taken_bytes + state.memory.bytes_of(Origin::device);
  return state.card.memory_bytes - std::min(used, state.card.memory_bytes);
}

bool may_pin(const Context& state, std::size_t bytes) {
  return state.memory.bytes_of(Origin::pinned) + state.memory.bytes_of(Origin::registered) + bytes <=
         state.card.pin_limit_bytes;
}

cudaError_t allocate(Context& state, void** result, std::size_t bytes, Origin origin, bool fits) {
  if (!fits) return cudaErrorMemoryAllocation;
  *result = bytes == 0 ? nullptr : state.memory.allocate(bytes, origin);
  state.peak_device_bytes = std::max(state.peak_device_bytes, state.memory.bytes_of(Origin::device));
  return cudaSuccess;
}

cudaError_t release(const char* function, void* start, std::initializer_list<Origin> origins,
                    cudaError_t refusal = cudaErrorInvalidValue) {
  const auto body = [&](Context& state) {
    if (!start) return cudaSuccess;
    state.scheduler.run_all();
    const Region* region = state.memory.find(start);
    if (!region || region->start != start ||
        std::count(origins.begin(), origins.end(), region->origin) == 0) {
      return state.misuse(refusal, "the address is not the start of such memory");
    }
    if (!region->margins_intact()) state.fault(cudaErrorIllegalAddress, "memory was written past its ends");
    state.memory.remove(*region);
    return state.sticky_error;
  };
  return call(function, body, Needs::release);
}

cudaError_t check_managed(Context& state, const void* start, std::size_t bytes, bool for_device) {
  const Region* region = state.memory.find(start);
  if (!region || region->origin != Origin::managed || bytes == 0 ||
      region->behind(start) + bytes > region->start + region->bytes) {
    return state.misuse(cudaErrorInvalidValue, "the range is not managed memory");
  }
  return for_device && !state.attribute(cudaDevAttrConcurrentManagedAccess) ? cudaErrorInvalidDevice
                                                                            : cudaSuccess;
}

cudaError_t prefetch(const void* start, std::size_t bytes, bool to_device, cudaStream_t stream) {
  return call("cudaMemPrefetchAsync", [&](Context& state) {
    const cudaError_t error = check_managed(state, start, bytes, to_device);
    return error != cudaSuccess ? error : state.enqueue(stream, {});
  });
}

cudaError_t advise(const void* start, std::size_t bytes, cudaMemoryAdvise advice, bool names_device) {
  const bool places = advice == cudaMemAdviseSetPreferredLocation || advice == cudaMemAdviseSetAccessedBy;
  return call("cudaMemAdvise",
              [&](Context& state) { return check_managed(state, start, bytes, places && names_device); });
}

}  // namespace

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call(__func__, [&](Context& state) {
    *free = free_bytes(state);
    *total = state.card.memory_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaMalloc(void** devPtr, std::size_t size) {
  return call(__func__, [&](Context& state) {
    return allocate(state, devPtr, size, Origin::device, size <= free_bytes(state));
  });
}

cudaError_t cudaMallocManaged(void** devPtr, std::size_t size, unsigned flags) {
  return call(__func__, [&](Context& state) {
    if (!state.attribute(cudaDevAttrManagedMemory)) return cudaErrorNotSupported;
    if (size == 0 || (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)) {
      return state.misuse(cudaErrorInvalidValue, "no bytes, or bad flags");
    }
    const bool fits = state.attribute(cudaDevAttrConcurrentManagedAccess) ||
                      state.memory.bytes_of(Origin::managed) + size <= free_bytes(state);
    return allocate(state, devPtr, size, Origin::managed, fits);
  });
}

cudaError_t cudaHostAlloc(void** pHost, std::size_t size, unsigned /*flags*/) {
  return call(__func__, [&](Context& state) {
    return allocate(state, pHost, size, Origin::pinned, may_pin(state, size));
  });
}

cudaError_t cudaMallocHost(void** ptr, std::size_t size) {
  return cudaHostAlloc(ptr, size, cudaHostAllocDefault);
}

cudaError_t cudaHostRegister(void* ptr, std::size_t size, unsigned flags) {
  return call(__func__, [&](Context& state) {
    const bool read_only = (flags & cudaHostRegisterReadOnly) != 0;
    if (!state.attribute(cudaDevAttrHostRegisterSupported)) return cudaErrorNotSupported;
    if (read_only && !state.attribute(cudaDevAttrHostRegisterReadOnlySupported)) return cudaErrorNotSupported;
    if (size == 0 || !host_has(ptr)) return state.misuse(cudaErrorInvalidValue, "the range is not memory");
    if (state.memory.overlaps(ptr, size)) {
      return state.misuse(cudaErrorHostMemoryAlreadyRegistered, "the range is registered already");
    }
    if (!read_only && !state.attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables) &&
        !host_may_write(ptr, size)) {
      return state.misuse(cudaErrorInvalidValue, "a read-only mapping needs cudaHostRegisterReadOnly");
    }
    if (!may_pin(state, size)) return cudaErrorMemoryAllocation;
    state.memory.add_registration(ptr, size, read_only);
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** pDevice, void* pHost, unsigned flags) {
  return call(__func__, [&](Context& state) {
    const Region* region = state.memory.find(pHost);
    if (flags != 0 || !region || (region->origin != Origin::pinned && region->origin != Origin::registered)) {
      return state.misuse(cudaErrorInvalidValue, "the address is not pinned, or the flags are not 0");
    }
    *pDevice = region->twin ? region->twin + (region->behind(pHost) - region->start) : pHost;
    return cudaSuccess;
  });
}

cudaError_t cudaFree(void* devPtr) {
  return release(__func__, devPtr, {Origin::device, Origin::managed});
}

cudaError_t cudaFreeHost(void* ptr) {
  return release(__func__, ptr, {Origin::pinned});
}

cudaError_t cudaHostUnregister(void* ptr) {
  return release(__func__, ptr, {Origin::registered}, cudaErrorHostMemoryNotRegistered);
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void* devPtr, std::size_t count, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return prefetch(flags == 0 ? devPtr : nullptr, count, location.type == cudaMemLocationTypeDevice, stream);
}

cudaError_t cudaMemAdvise(const void* devPtr, std::size_t count, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return advise(devPtr, count, advice, location.type == cudaMemLocationTypeDevice);
}
#else
cudaError_t cudaMemPrefetchAsync(const void* devPtr, std::size_t count, int dstDevice, cudaStream_t stream) {
  return prefetch(devPtr, count, dstDevice != cudaCpuDeviceId, stream);
}

cudaError_t cudaMemAdvise(const void* devPtr, std::size_t count, cudaMemoryAdvise advice, int device) {
  return advise(devPtr, count, advice, device != cudaCpuDeviceId);
}
#endif
