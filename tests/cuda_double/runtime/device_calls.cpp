#include <algorithm>
#include <cstdio>
#include <utility>

#include "tests/cuda_double/runtime/context.hpp"

using namespace spillcast::cuda_double;

namespace {

struct ErrorText {
  cudaError_t error;
  const char* name;
  const char* cause;
};

#define ERROR_TEXT(error, cause) \
  ErrorText {                    \
    error, #error, cause         \
  }

constexpr ErrorText error_texts[] = {
    ERROR_TEXT(cudaSuccess, "no error"),
    ERROR_TEXT(cudaErrorInvalidValue, "invalid argument"),
    ERROR_TEXT(cudaErrorMemoryAllocation, "out of memory"),
    ERROR_TEXT(cudaErrorInvalidConfiguration, "invalid launch shape"),
    ERROR_TEXT(cudaErrorInsufficientDriver, "the driver is missing or too old"),
    ERROR_TEXT(cudaErrorNoDevice, "no device"),
    ERROR_TEXT(cudaErrorInvalidDevice, "invalid device"),
    ERROR_TEXT(cudaErrorNoKernelImageForDevice, "no kernel image for this device"),
    ERROR_TEXT(cudaErrorInvalidResourceHandle, "invalid handle"),
    ERROR_TEXT(cudaErrorNotReady, "not ready"),
    ERROR_TEXT(cudaErrorIllegalAddress, "illegal address"),
    ERROR_TEXT(cudaErrorIllegalInstruction, "illegal instruction"),
    ERROR_TEXT(cudaErrorHostMemoryAlreadyRegistered, "already registered"),
    ERROR_TEXT(cudaErrorHostMemoryNotRegistered, "not registered"),
    ERROR_TEXT(cudaErrorLaunchFailure, "a kernel failed"),
    ERROR_TEXT(cudaErrorNotPermitted, "not permitted"),
    ERROR_TEXT(cudaErrorNotSupported, "not supported"),
    ERROR_TEXT(cudaErrorUnknown, "unknown error"),
};

/// The last entry stands for every error that is not listed.
const ErrorText& text_of(cudaError_t error) {
  return *std::find_if(std::begin(error_texts), std::end(error_texts) - 1,
                       [&](const ErrorText& text) { return text.error == error; });
}

template <class Answer>
cudaError_t ask_device(const char* function, int device, Answer answer) {
  return call(function, [&](Context& state) {
    if (device < 0 || device >= state.card.device_count) return cudaErrorInvalidDevice;
    answer(state);
    return cudaSuccess;
  });
}

template <class Answer>
cudaError_t ask_anyway(const char* function, int* result, Answer answer) {
  const auto body = [&](Context& state) {
    *result = answer(state);
    return cudaSuccess;
  };
  return call(function, body, Needs::nothing);
}

thread_local int current_device = 0;

}  // namespace

const char* cudaGetErrorName(cudaError_t error) {
  return text_of(error).name;
}

const char* cudaGetErrorString(cudaError_t error) {
  return text_of(error).cause;
}

cudaError_t cudaPeekAtLastError() {
  const std::lock_guard lock(context().mutex);
  return context().sticky_error != cudaSuccess ? context().sticky_error : last_error();
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error() = cudaSuccess;
  return error;
}

cudaError_t cudaDriverGetVersion(int* driverVersion) {
  return ask_anyway(__func__, driverVersion, [](Context& state) { return state.card.driver_version; });
}

cudaError_t cudaRuntimeGetVersion(int* runtimeVersion) {
  return ask_anyway(__func__, runtimeVersion, [](Context&) { return CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return ask_device(__func__, 0, [&](Context& state) { *count = state.card.device_count; });
}

cudaError_t cudaSetDevice(int device) {
  return ask_device(__func__, device, [&](Context&) { current_device = device; });
}

cudaError_t cudaGetDevice(int* device) {
  return ask_device(__func__, 0, [&](Context&) { *device = current_device; });
}

cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) {
  return ask_device(__func__, 0, [](Context&) {});
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  return ask_device(__func__, device, [&](Context& state) { *value = state.attribute(attr); });
}

cudaError_t cudaDeviceGetPCIBusId(char* pciBusId, int len, int device) {
  // A domain that no machine has, so that nothing is found under it in /sys.
  return ask_device(__func__, device,
                    [&](Context&) { std::snprintf(pciBusId, len, "FFFF:%02X:00.0", device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
  return ask_device("cudaGetDeviceProperties", device, [&](Context& state) {
    *prop = {};
    state.card.name.copy(prop->name, sizeof prop->name - 1);
    prop->totalGlobalMem = state.card.memory_bytes;
    prop->sharedMemPerBlock = state.attribute(cudaDevAttrMaxSharedMemoryPerBlock);
    using Property = cudaDeviceProp;
    for (const auto& [member, attribute] :
         {std::pair{&Property::major, cudaDevAttrComputeCapabilityMajor},
          {&Property::minor, cudaDevAttrComputeCapabilityMinor},
          {&Property::multiProcessorCount, cudaDevAttrMultiProcessorCount},
          {&Property::warpSize, cudaDevAttrWarpSize},
          {&Property::maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock},
          {&Property::l2CacheSize, cudaDevAttrL2CacheSize},
          {&Property::memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth},
          {&Property::asyncEngineCount, cudaDevAttrAsyncEngineCount},
          {&Property::integrated, cudaDevAttrIntegrated},
          {&Property::unifiedAddressing, cudaDevAttrUnifiedAddressing},
          {&Property::canMapHostMemory, cudaDevAttrCanMapHostMemory},
          {&Property::hostRegisterSupported, cudaDevAttrHostRegisterSupported},
          {&Property::hostRegisterReadOnlySupported, cudaDevAttrHostRegisterReadOnlySupported},
          {&Property::managedMemory, cudaDevAttrManagedMemory},
          {&Property::concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess},
          {&Property::pageableMemoryAccess, cudaDevAttrPageableMemoryAccess}}) {
      prop->*member = state.attribute(attribute);
    }
  });
}
