#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "executor/storage/direct_file.hpp"
#include "kernels/kernel.hpp"
#include "sim/schedule/step_record.hpp"

namespace spillcast {

// A step of a schedule, with its addresses for one iteration. A device needs to know nothing of graphs.

struct Copy {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
  Bytes bytes = 0;
};

struct Compute {
  kernels::Kernel kernel;
  /// Results to keep, copied to `Device::result_memory` straight after the kernel.
  std::vector<Copy> results;
  /// The rest of a step that takes several kernels. They run before the results are kept.
  std::vector<kernels::Kernel> more;
};

struct FileRead {
  /// They land one after another.
  std::vector<FilePiece> pieces;
  std::byte* to = nullptr;
  /// There is one piece, and `DiskMover::read_blocks` may read it.
  bool whole_blocks = false;
};

struct FileWrite {
  const std::byte* from = nullptr;
  FilePiece piece;
};

/// Copies the slots that `indices` name, which are known only when the task starts.
struct Gather {
  /// Null takes every slot, in order.
  const std::int32_t* indices = nullptr;
  std::int64_t count = 0;
  /// Each slot once, in rising order. Otherwise one for each index.
  bool distinct = false;
  std::int64_t slots = 0;
  Bytes slot_bytes = 0;
  /// The slots lie in RAM, or else in one piece of a file or in a piece each.
  const std::byte* from = nullptr;
  std::span<const FilePiece> pieces;
  std::byte* to = nullptr;
  /// In place of `from`, where each slot has an address of its own.
  std::span<const std::byte* const> scattered;
};

/// Prefetches managed memory to the GPU.
struct Migrate {
  const std::byte* pages = nullptr;
  Bytes bytes = 0;
};

/// A caller's own kernel, which a device calls with its native stream: null on the CPU, where the call does
/// the work, and a `cudaStream_t` on a GPU, where it queues the work.
using Call = std::function<void(void* native_stream)>;

using Task = std::variant<Compute, Call, Copy, FileRead, FileWrite, Gather, Migrate>;

/// The first `count` tasks that were given to a stream.
struct Ticket {
  StreamId stream = 0;
  std::int64_t count = 0;
};

struct Order {
  StreamId stream = 0;
  Task task;
  /// Tasks submitted earlier that must end before it starts.
  std::vector<Ticket> waits;
  /// If not null, the device fills in `start` and `end` on its own clock, and a gather's real `bytes`, by the
  /// time that `drain` returns. `end` stays 0 for a task that never ran.
  StepRecord* record = nullptr;
  /// For profilers. The text outlives the device's work.
  std::string_view name;
  std::int32_t layer = 0;
  /// False promises that no order of another stream waits for this one, which spares a GPU an event.
  bool awaited = true;
};

}  // namespace spillcast
