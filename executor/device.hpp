#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "executor/status.hpp"
#include "executor/task.hpp"

namespace spillcast {

/// Who works on a buffer where it lies. Copies over the link do not count.
struct BufferUsers {
  bool gpu_kernels = false;
  bool host = false;
};

/// The memories and streams that a device is opened with. A schedule's are the usual source.
struct DevicePlan {
  std::vector<Memory> memories;
  std::vector<Buffer> buffers;
  std::vector<Stream> streams;
  /// For kernels on the CPU.
  int threads = 1;
  /// By buffer. Those past the end have no users.
  std::vector<BufferUsers> users;
  /// Whether a GPU may leave its records to a tracer, which fills them in only in `complete_records`.
  bool may_trace = false;
  bool changes_weights = false;
};

/// Runs tasks on ordered streams. All of its memory is allocated when it is opened. One thread submits.
/// It counts each finished task in its `Status`, and stops soon after that asks it to.
class Device {
 public:
  virtual ~Device() = default;

  /// "CPU (2 threads, AVX2)"
  virtual std::string name() const = 0;

  /// Zeroed at first, and in RAM aligned to a disk block. Null for a buffer on the disk.
  virtual std::byte* address(BufferId buffer) const = 0;
  /// Whether the buffer's weights are better left in their files, and reached through `map`.
  virtual bool maps_files(BufferId /*buffer*/) const { return false; }
  /// The address of each piece in a lasting, read-only mapping of its file.
  virtual std::vector<const std::byte*> map(std::span<const FilePiece> /*pieces*/, HostMemory /*backing*/) {
    return {};
  }
  /// Host memory that `Compute::results` may be copied to. It lasts as long as the device.
  virtual std::byte* result_memory(Bytes bytes) = 0;
  /// A lasting copy of a small table, which the kernels of that kind of stream can read.
  virtual const std::byte* constant(StreamKind reader, std::span<const std::byte> bytes) = 0;
  /// Copies into any buffer and waits, while no task is under way.
  virtual void upload(std::byte* to, std::span<const std::byte> bytes) = 0;
  /// The reverse, also after the device has been stopped.
  virtual void download(const std::byte* from, std::span<std::byte> bytes) = 0;

  /// May wait for room in the stream's queue. Throws what an earlier task threw.
  virtual void submit(Order order) = 0;
  /// Waits for every task. Throws the first failure, or a `cancelled` error, once nothing runs any more.
  virtual void drain() = 0;
  /// After the last `drain`. Returns how often each kind of thing was lost, by its description.
  virtual std::map<std::string, std::int64_t> complete_records() { return {}; }
  /// Seconds, on the clock of the records.
  virtual double now() const = 0;

  /// Whether a kernel's first run pays for loading it.
  virtual bool needs_warm_up() const { return false; }
  /// What it had to do otherwise than asked.
  virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace spillcast
