#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "api/progress.hpp"
#include "api/question.hpp"
#include "traces/trace.hpp"

namespace spillcast {

/// A part of the file, in the memory of the processor that runs the kernel.
struct Chunk {
  const std::byte* data = nullptr;
  /// Within the file.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  /// Null on the cpu device, where the kernel works before it returns. On the cuda device it is the
  /// `cudaStream_t` on which the kernel must queue its work.
  void* cuda_stream = nullptr;
};

struct StreamOptions {
  /// The most memory that chunks may take on the device, in bytes.
  std::int64_t budget = std::int64_t{64} << 20;
  /// A chunk never splits a record. Only the last may end within one.
  std::int64_t record_bytes = 1;
  /// Chunks read ahead of the kernel. With 0 nothing overlaps.
  int prefetch = 1;
  /// Times through the whole file.
  int passes = 1;
  /// Keys of a scenario's `machine`, such as {"machine.device", "cuda"} or {"machine.profile", "box.toml"}.
  /// The device is cpu unless it is named, since only the caller knows what the kernel can do.
  std::vector<Setting> machine;
  Progress progress;
};

struct StreamTiming {
  double seconds = 0;
  /// Give a predicted and a measured one to `compare`, or one to `write_trace`.
  Trace trace;
};

/// How long `stream_file` would take with a kernel that works through `kernel_bytes_per_s`.
StreamTiming predict_stream(const std::string& path, const StreamOptions& options, double kernel_bytes_per_s);

/// Calls `kernel` on each chunk in order, on one thread, while the next chunks are read. The file is never
/// written. Throws `Error`, or what the kernel throws.
StreamTiming stream_file(const std::string& path, const StreamOptions& options,
                         const std::function<void(const Chunk&)>& kernel);

}  // namespace spillcast
