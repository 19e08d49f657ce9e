#pragma once

#include <memory>
#include <string>
#include <vector>

#include "executor/status.hpp"
#include "executor/task.hpp"

namespace spillcast {

/// The memories and streams that a device is opened with. A schedule's are the usual source.
struct DevicePlan {
  std::vector<Memory> memories;
  std::vector<Buffer> buffers;
  std::vector<Stream> streams;
  /// For kernels on the CPU.
  int threads = 1;
};

/// Runs tasks on ordered streams. All of its memory is allocated when it is opened. One thread submits.
/// It counts each finished task in its `Status`, and stops soon after that asks it to.
class Device {
 public:
  virtual ~Device() = default;

  /// "CPU (2 threads, AVX2)"
  virtual std::string name() const = 0;

  /// Zeroed at first, and aligned to a disk block. Null for a buffer on the disk.
  virtual std::byte* address(BufferId buffer) const = 0;
  /// Host memory that `Compute::results` may be copied to. It lasts as long as the device.
  virtual std::byte* result_memory(Bytes bytes) = 0;
  /// A lasting copy of a small table, which the kernels of that kind of stream can read.
  virtual const std::byte* constant(StreamKind reader, std::span<const std::byte> bytes) = 0;
  /// Copies into any buffer and waits, while no task is under way.
  virtual void upload(std::byte* to, std::span<const std::byte> bytes) = 0;

  /// May wait for room in the stream's queue. Throws what an earlier task threw.
  virtual void submit(Order order) = 0;
  /// Waits for every task. Throws the first failure, or a `cancelled` error, once nothing runs any more.
  virtual void drain() = 0;
  /// Seconds, on the clock of the records.
  virtual double now() const = 0;

  /// Whether a kernel's first run pays for loading it.
  virtual bool needs_warm_up() const { return false; }
  /// What it had to do otherwise than asked.
  virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace spillcast
