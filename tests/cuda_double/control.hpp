#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// A test double of the CUDA runtime and cuBLAS, which runs on the host. It checks logic and ordering, and
/// says nothing of speed. Every function here and in the doubled API may be called from any thread.
namespace spillcast::cuda_double {

std::map<cudaDeviceAttr, int> usual_attributes();

/// The machine that the double pretends to be.
struct Card {
  std::string name = "CUDA test double";
  /// 0 if there is no driver.
  int driver_version = CUDART_VERSION;
  int device_count = 1;
  std::size_t memory_bytes = std::size_t{8} << 30;
  /// Held by the context and by other programs.
  std::size_t taken_bytes = std::size_t{256} << 20;
  /// For pinned and registered memory together.
  std::size_t pin_limit_bytes = SIZE_MAX;
  /// Those not listed are 0.
  std::map<cudaDeviceAttr, int> attributes = usual_attributes();
};

/// Starts afresh, as a new process would. The seed chooses the order in which streams run.
void reset(std::uint32_t seed = 0, const Card& card = {});

/// Makes one call fail: the one that comes after `skipped` more. With a `function`, such as "cudaMalloc" or
/// "cublasGemmEx", only calls of it count. A call that releases something still does.
void fail_call(std::int64_t skipped, std::string_view function = {});
/// Whether the call chosen by `fail_call` was reached.
bool call_failed();
/// Acts as if a kernel had faulted: queued work is dropped, and every later call fails.
void break_context(cudaError_t error = cudaErrorIllegalAddress);

/// The calls since `reset`: all, or those of one function.
std::int64_t calls(std::string_view function = {});
/// The most device memory that was allocated at one time.
std::size_t peak_device_bytes();
/// One line for each allocation, registration, stream, event and handle that is still held.
std::vector<std::string> leaks();
/// One line for each call or kernel that broke a rule of CUDA's. Each also gave an error.
std::vector<std::string> misuses();

}  // namespace spillcast::cuda_double
