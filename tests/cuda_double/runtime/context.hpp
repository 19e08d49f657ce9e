#pragma once

#include <optional>
#include <string_view>

#include "tests/cuda_double/control.hpp"
#include "tests/cuda_double/runtime/memory_map.hpp"
#include "tests/cuda_double/runtime/scheduler.hpp"

struct cublasContext;

namespace spillcast::cuda_double {

struct StreamHandle {
  std::shared_ptr<Stream> stream;
  /// Ordered with stream 0.
  bool blocking = false;
};

struct EventHandle {
  std::uint32_t number = 0;
  bool timed = false;
  /// The latest capture, and when the stream reached it. Null until the event is recorded.
  Point point;
  std::shared_ptr<std::uint64_t> time;
};

struct BlasHandle {
  cudaStream_t stream = nullptr;
  std::span<std::byte> workspace;
};

/// What `reset` renews.
struct Session {
  Card card;
  cudaError_t sticky_error = cudaSuccess;
  std::shared_ptr<Stream> default_stream = std::make_shared<Stream>();
  std::map<cudaStream_t, StreamHandle> streams;
  std::map<cudaEvent_t, EventHandle> events;
  std::map<cublasContext*, BlasHandle> blas_handles;

  std::map<std::string, std::int64_t, std::less<>> calls;
  std::optional<std::int64_t> calls_before_failure;
  std::string failing_function;
  bool call_failed = false;
  std::size_t peak_device_bytes = 0;
  std::vector<std::string> misuses;
};

/// The double's state, guarded by one mutex.
struct Context : Session {
  std::mutex mutex;
  Scheduler scheduler{mutex};
  MemoryMap memory;
  void (*observer)(const Report&) = nullptr;
  /// Numbers calls and handles, and is never reset, so that a stale handle is never valid.
  std::uint32_t last_number = 0;

  /// Notes the broken rule, with the name of the call in hand, and returns `error`.
  cudaError_t misuse(cudaError_t error, const std::string& cause);
  /// As `misuse`, for work that was running: the context is lost.
  void fault(cudaError_t error, const std::string& cause);
  int attribute(cudaDeviceAttr which) const;

  /// Null, with a misuse noted, if there is no such stream.
  std::shared_ptr<Stream> find_stream(cudaStream_t handle);
  /// Queues work, which is reported as `report` once it has run. If `wait` is set, returns when it has.
  cudaError_t enqueue(cudaStream_t handle, Work work, std::optional<Report> report = {}, bool wait = false);
  /// Reports a part of the call in hand.
  void report_now(Report report) const;
};

Context& context();

template <class Handle>
Handle handle_numbered(std::uint32_t number) {
  // The lowest values are taken by cudaStreamLegacy and its like.
  return reinterpret_cast<Handle>(std::uintptr_t{number} * 16);
}

enum class Needs : std::uint8_t {
  /// Works with no driver, and after a fault.
  nothing,
  device,
  /// Releases its resource whatever it returns.
  release,
};

/// Every doubled function runs through this: it takes the lock, counts the call, and fails it if due.
cudaError_t call(const char* function, const std::function<cudaError_t(Context&)>& body,
                 Needs needs = Needs::device);

/// This thread's last error.
cudaError_t& last_error();

}  // namespace spillcast::cuda_double
