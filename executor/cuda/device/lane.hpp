#pragma once

#include <array>
#include <atomic>
#include <shared_mutex>

#include "executor/cuda/device/card.hpp"

namespace spillcast::cuda {

/// A CUDA stream, with a ring of events for the tasks in flight. One thread issues; any may wait.
///
/// A wait binds to an event's latest record. So a task may be awaited only once it is issued, and its event
/// is recorded again only after the task has ended, when a late waiter has nothing to wait for.
class Lane {
 public:
  static constexpr std::int64_t ring = 128;
  using Clock = std::function<double()>;

  /// `counts` is `ring` numbers in pinned memory, or null.
  Lane(Clock clock, std::int32_t* counts);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  cudaStream_t stream() const { return stream_.get(); }

  /// Before a task's waits. It blocks while the ring is full.
  void make_room();
  /// After its waits. With `timed`, events give its record the times.
  void begin(StepRecord* record, bool timed);
  /// Where a kernel may leave the number of rows that it copied, for the record. Null if there is no such
  /// place.
  std::int32_t* count_rows(Bytes row_bytes);
  void end(bool awaited);

  /// Later work on `waiter` waits for the first `count` tasks. If that is null, the calling thread does.
  void await(std::int64_t count, cudaStream_t waiter);
  /// Waits for all tasks and fills in their records, while no thread issues.
  void settle();

 private:
  static constexpr std::int64_t batch = 32;

  struct Slot {
    gpu::Event done = gpu::make_event(gpu::Timing::off);
    gpu::Event start = gpu::make_event(gpu::Timing::on);
    gpu::Event end = gpu::make_event(gpu::Timing::on);
    StepRecord* record = nullptr;
    bool timed = false;
    Bytes row_bytes = 0;
    /// Waiters share it; retiring the task takes it whole.
    std::shared_mutex mutex;
  };

  void record(const gpu::Event& event) const;
  void retire_next();
  void set_anchor();

  Clock clock_;
  std::int32_t* counts_;
  gpu::Stream stream_ = gpu::make_stream();
  std::array<Slot, ring> slots_;
  /// After each batch of tasks. A thread that waits for these sleeps, and leaves its core to the CPU's
  /// kernels.
  std::array<gpu::Event, ring / batch> marks_;
  /// The last event whose time is known. Each is measured from the one before, since CUDA gives only a float.
  gpu::Event anchor_ = gpu::make_event(gpu::Timing::on);
  double anchor_time_ = 0;
  std::int64_t issued_ = 0;
  std::atomic<std::int64_t> retired_ = 0;
};

}  // namespace spillcast::cuda
