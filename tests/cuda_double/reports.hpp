#pragma once

#include <cstdint>

namespace spillcast::cuda_double {

enum class MemoryKind : std::uint8_t { pageable, pinned, device, managed };

/// Something that the double did, in the terms that a profiler would give.
struct Report {
  enum class Kind : std::uint8_t {
    call,
    kernel,
    copy,
    fill,
    record,
    wait_event,
    sync_event,
    sync_stream,
    sync_all
  };

  Kind kind = Kind::call;
  const char* function = "";
  /// The number of the call behind it.
  std::uint32_t correlation = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t stream = 0;
  std::uint32_t event = 0;
  std::uint64_t bytes = 0;
  MemoryKind from = MemoryKind::device;
  MemoryKind to = MemoryKind::device;
};

/// Nanoseconds, on the clock of reports.
std::uint64_t now();

/// A call is reported on the thread that made it. The observer must not call CUDA. Null stops the reports.
void observe(void (*observer)(const Report&));

}  // namespace spillcast::cuda_double
