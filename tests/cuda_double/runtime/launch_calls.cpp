#include <cstring>

#include "tests/cuda_double/kernel_call.hpp"
#include "tests/cuda_double/runtime/context.hpp"

namespace spillcast::cuda_double {
namespace {

constexpr std::size_t max_argument_bytes = 4096;
/// Linux puts heaps, stacks and mappings above this, where sizes and counts do not reach.
constexpr std::uintptr_t lowest_pointer = std::uintptr_t{1} << 46;

bool is_valid_shape(const KernelCall& call) {
  const std::uint64_t threads = std::uint64_t{call.threads.x} * call.threads.y * call.threads.z;
  return threads > 0 && threads <= max_block_threads && call.threads.z <= 64 && call.blocks.x > 0 &&
         call.blocks.x <= INT32_MAX && call.blocks.y > 0 && call.blocks.y <= 65535 && call.blocks.z > 0 &&
         call.blocks.z <= 65535;
}

/// Finds the pointers among the arguments, and points those to registered memory at the real bytes.
/// Returns false if one addresses memory that a kernel cannot reach.
bool resolve_pointers(const MemoryMap& memory, const KernelCall& call, std::vector<const Region*>& regions) {
  for (const std::span<std::byte> argument : call.arguments) {
    for (std::size_t offset = 0; offset + sizeof(void*) <= argument.size(); offset += sizeof(void*)) {
      const void* pointer = nullptr;
      std::memcpy(&pointer, &argument[offset], sizeof pointer);
      if (reinterpret_cast<std::uintptr_t>(pointer) < lowest_pointer) continue;
      const Region* region = memory.find(pointer);
      if (region ? !region->kernels_reach() : host_has(pointer)) return false;
      if (!region) continue;
      pointer = region->behind(pointer);
      std::memcpy(&argument[offset], &pointer, sizeof pointer);
      regions.push_back(region);
    }
  }
  return true;
}

void run_kernel(Context& state, const KernelCall& call) {
  std::vector<const Region*> regions;
  if (!resolve_pointers(state.memory, call, regions)) {
    return state.fault(cudaErrorIllegalAddress, "a kernel was given a host address, or freed memory");
  }
  const KernelOutcome outcome = run_grid(call, state.scheduler.random());
  if (outcome.error != cudaSuccess) return state.fault(outcome.error, outcome.cause);
  for (const Region* region : regions) {
    if (!region->margins_intact())
      return state.fault(cudaErrorIllegalAddress, "a kernel wrote out of bounds");
  }
}

}  // namespace

cudaError_t launch_kernel(const KernelCall& kernel, cudaStream_t stream) {
  return call("cudaLaunchKernel", [&](Context& state) {
    if (!is_valid_shape(kernel)) return state.misuse(cudaErrorInvalidConfiguration, "no GPU has such a grid");
    std::size_t argument_bytes = 0;
    for (const std::span<std::byte> argument : kernel.arguments) argument_bytes += argument.size();
    if (kernel.shared_bytes > max_shared_bytes || argument_bytes > max_argument_bytes) {
      return state.misuse(cudaErrorInvalidValue, "too much shared memory, or too many arguments");
    }
    const int capability = 10 * state.attribute(cudaDevAttrComputeCapabilityMajor) +
                           state.attribute(cudaDevAttrComputeCapabilityMinor);
    if (capability < 75) return cudaErrorNoKernelImageForDevice;
    return state.enqueue(stream, {[&state, kernel] { run_kernel(state, kernel); }},
                         Report{Report::Kind::kernel});
  });
}

}  // namespace spillcast::cuda_double
