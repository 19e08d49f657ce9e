#include "tests/cuda_double/control.hpp"

#include "tests/cuda_double/kernel_call.hpp"
#include "tests/cuda_double/runtime/context.hpp"

namespace spillcast::cuda_double {
namespace {

template <class Action>
auto locked(Action action) {
  const std::lock_guard lock(context().mutex);
  return action(context());
}

}  // namespace

std::map<cudaDeviceAttr, int> usual_attributes() {
  return {{cudaDevAttrComputeCapabilityMajor, 8},
          {cudaDevAttrComputeCapabilityMinor, 0},
          {cudaDevAttrMultiProcessorCount, 16},
          {cudaDevAttrWarpSize, 32},
          {cudaDevAttrMaxThreadsPerBlock, max_block_threads},
          {cudaDevAttrMaxSharedMemoryPerBlock, max_shared_bytes},
          {cudaDevAttrL2CacheSize, 1 << 20},
          {cudaDevAttrClockRate, 1'000'000},
          {cudaDevAttrMemoryClockRate, 1'000'000},
          {cudaDevAttrGlobalMemoryBusWidth, 256},
          {cudaDevAttrAsyncEngineCount, 2},
          {cudaDevAttrConcurrentKernels, 1},
          {cudaDevAttrUnifiedAddressing, 1},
          {cudaDevAttrCanMapHostMemory, 1},
          {cudaDevAttrHostRegisterSupported, 1},
          {cudaDevAttrHostRegisterReadOnlySupported, 1},
          {cudaDevAttrManagedMemory, 1},
          {cudaDevAttrConcurrentManagedAccess, 1}};
}

void reset(std::uint32_t seed, const Card& card) {
  locked([&](Context& state) {
    state.scheduler.reset(seed);
    state.memory.clear();
    static_cast<Session&>(state) = Session{card};
  });
  last_error() = cudaSuccess;
}

void fail_call(std::int64_t skipped, std::string_view function) {
  locked([&](Context& state) {
    state.calls_before_failure = skipped;
    state.failing_function = function;
    state.call_failed = false;
  });
}

bool call_failed() {
  return locked([](Context& state) { return state.call_failed; });
}

void break_context(cudaError_t error) {
  locked([&](Context& state) {
    state.sticky_error = error;
    state.scheduler.abandon();
  });
}

std::int64_t calls(std::string_view function) {
  return locked([&](Context& state) {
    std::int64_t total = 0;
    for (const auto& [name, count] : state.calls) total += function.empty() || name == function ? count : 0;
    return total;
  });
}

std::size_t peak_device_bytes() {
  return locked([](Context& state) { return state.peak_device_bytes; });
}

std::vector<std::string> leaks() {
  return locked([](Context& state) {
    std::vector<std::string> lines = state.memory.describe();
    lines.insert(lines.end(), state.streams.size(), "a stream");
    lines.insert(lines.end(), state.events.size(), "an event");
    lines.insert(lines.end(), state.blas_handles.size(), "a cuBLAS handle");
    return lines;
  });
}

std::vector<std::string> misuses() {
  return locked([](Context& state) { return state.misuses; });
}

void observe(void (*observer)(const Report&)) {
  locked([&](Context& state) { state.observer = observer; });
}

}  // namespace spillcast::cuda_double
