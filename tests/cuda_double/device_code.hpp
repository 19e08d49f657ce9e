#pragma once

// Included before any .cu file that is compiled for the host. It supplies what nvcc would.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

#include "tests/cuda_double/kernel_call.hpp"

#undef __shared__
#undef __launch_bounds__
#define __shared__ thread_local
#define __launch_bounds__(...)

#define threadIdx (::spillcast::cuda_double::position.thread)
#define blockIdx (::spillcast::cuda_double::position.block)
#define blockDim (::spillcast::cuda_double::position.threads)
#define gridDim (::spillcast::cuda_double::position.blocks)

inline void __syncthreads() {
  spillcast::cuda_double::wait_for_block();
}

[[noreturn]] inline void __trap() {
  spillcast::cuda_double::trap();
}

template <class Value>
Value __shfl_sync(unsigned mask, Value value, int lane) {
  return std::bit_cast<Value>(
      spillcast::cuda_double::shuffle(mask, std::bit_cast<std::uint32_t>(value), lane));
}

template <class Value>
Value __shfl_xor_sync(unsigned mask, Value value, int lanes) {
  return __shfl_sync(mask, value, static_cast<int>(threadIdx.x % 32) ^ lanes);
}

template <class Value>
Value __shfl_up_sync(unsigned mask, Value value, int distance) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane);
}

/// Only one thread runs at a time.
inline int atomicAdd(int* address, int amount) {
  return std::exchange(*address, *address + amount);
}

namespace spillcast::cuda_double {

/// Stale bytes between members could look like pointers.
template <class Argument>
std::span<std::byte> bytes_without_padding(Argument& argument) {
#if __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(&argument);
#else
  if constexpr (std::is_class_v<Argument>) {
    std::array<std::byte, sizeof(Argument)> members{};
    const auto keep = [&](const auto* member) {
      const auto offset =
          reinterpret_cast<std::uintptr_t>(member) - reinterpret_cast<std::uintptr_t>(&argument);
      // NOLINTNEXTLINE(bugprone-sizeof-expression): a member may itself be a pointer.
      if (offset < members.size()) std::memcpy(&members[offset], member, sizeof *member);
    };
    // clang hands its printer each member that it can print, and the address of each that it cannot.
    const auto keep_one = [&]<class Part>(Part&& part) {
      if constexpr (std::is_lvalue_reference_v<Part>) {
        keep(&part);
      } else if constexpr (std::is_pointer_v<Part>) {
        keep(part);
      }
    };
    const auto printer = [&]<class... Parts>(Parts&&... parts) {
      (keep_one(std::forward<Parts>(parts)), ...);
    };
    __builtin_dump_struct(&argument, printer);
    std::memcpy(static_cast<void*>(&argument), members.data(), members.size());
  }
#endif
  return std::as_writable_bytes(std::span(&argument, 1));
}

template <class... Parameters>
KernelCall bind_arguments(void (*kernel)(Parameters...), void** addresses) {
  const auto copies = [&]<std::size_t... index>(std::index_sequence<index...>) {
    return std::make_shared<std::tuple<Parameters...>>(*static_cast<Parameters*>(addresses[index])...);
  }(std::index_sequence_for<Parameters...>{});
  KernelCall call{[kernel, copies] { std::apply(kernel, *copies); }};
  std::apply([&](auto&... copy) { (call.arguments.push_back(bytes_without_padding(copy)), ...); }, *copies);
  return call;
}

template <class Function>
cudaError_t launch_typed(Function* kernel, dim3 blocks, dim3 threads, void** addresses,
                         std::size_t shared_bytes, cudaStream_t stream) {
  KernelCall call = bind_arguments(kernel, addresses);
  call.blocks = blocks;
  call.threads = threads;
  call.shared_bytes = shared_bytes;
  return launch_kernel(call, stream);
}

}  // namespace spillcast::cuda_double

// The toolkit's template drops the kernel's type, which the double needs to call it.
#define cudaLaunchKernel ::spillcast::cuda_double::launch_typed
