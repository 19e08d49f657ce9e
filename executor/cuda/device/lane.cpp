#include "executor/cuda/device/lane.hpp"

#include <mutex>

namespace spillcast::cuda {
namespace {

double seconds_between(const gpu::Event& start, const gpu::Event& end) {
  float milliseconds = 0;
  gpu::check(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

void wait_for(const gpu::Event& event) {
  gpu::check(cudaEventSynchronize(event.get()), "cudaEventSynchronize");
}

}  // namespace

Lane::Lane(Clock clock, std::int32_t* counts) : clock_(std::move(clock)), counts_(counts) {
  for (gpu::Event& mark : marks_) {
    cudaEvent_t event = nullptr;
    gpu::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync),
               "cudaEventCreateWithFlags");
    mark.reset(event);
  }
  set_anchor();
}

// Queued work must not outlive the memory that it uses.
Lane::~Lane() {
  gpu::succeeded(cudaStreamSynchronize(stream()));
}

void Lane::record(const gpu::Event& event) const {
  gpu::check(cudaEventRecord(event.get(), stream()), "cudaEventRecord");
}

// The stream is idle, so the event falls between two readings of the host's clock. If those lie far apart,
// the thread was interrupted.
void Lane::set_anchor() {
  constexpr double close_enough = 50e-6;
  for (int tries = 1; tries <= 8; ++tries) {
    const double before = clock_();
    record(anchor_);
    wait_for(anchor_);
    const double after = clock_();
    anchor_time_ = (before + after) / 2;
    if (after - before < close_enough * tries) return;
  }
}

void Lane::make_room() {
  if (issued_ - retired_ < ring) return;
  const std::int64_t oldest = retired_ / batch;
  wait_for(marks_[oldest % marks_.size()]);
  while (retired_ < (oldest + 1) * batch) retire_next();
}

void Lane::begin(StepRecord* record_to_fill, bool timed) {
  Slot& slot = slots_[issued_ % ring];
  slot.record = record_to_fill;
  slot.timed = timed;
  slot.row_bytes = 0;
  if (timed) record(slot.start);
}

std::int32_t* Lane::count_rows(Bytes row_bytes) {
  if (counts_ == nullptr) return nullptr;
  slots_[issued_ % ring].row_bytes = row_bytes;
  return counts_ + issued_ % ring;
}

void Lane::end(bool awaited) {
  const Slot& slot = slots_[issued_ % ring];
  if (slot.timed) record(slot.end);
  if (awaited) record(slot.done);
  // The mark's last use was a ring ago, and that batch has been retired whole.
  if ((issued_ + 1) % batch == 0) record(marks_[issued_ / batch % marks_.size()]);
  ++issued_;
}

void Lane::await(std::int64_t count, cudaStream_t waiter) {
  if (count <= retired_) return;
  Slot& slot = slots_[(count - 1) % ring];
  const std::shared_lock lock(slot.mutex);
  if (count <= retired_) return;
  if (waiter == nullptr) return wait_for(slot.done);
  gpu::check(cudaStreamWaitEvent(waiter, slot.done.get(), 0), "cudaStreamWaitEvent");
}

void Lane::retire_next() {
  const std::int64_t index = retired_ % ring;
  Slot& slot = slots_[index];
  if (slot.record != nullptr && slot.row_bytes > 0)
    slot.record->bytes = static_cast<double>(counts_[index] * slot.row_bytes);
  if (slot.timed) {
    const double start = anchor_time_ + seconds_between(anchor_, slot.start);
    anchor_time_ = start + seconds_between(slot.start, slot.end);
    std::swap(anchor_, slot.end);
    slot.record->start = start;
    slot.record->end = anchor_time_;
  }
  const std::unique_lock lock(slot.mutex);
  ++retired_;
}

void Lane::settle() {
  if (retired_ == issued_) return;
  gpu::check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
  while (retired_ < issued_) retire_next();
  // The two clocks drift apart.
  set_anchor();
}

}  // namespace spillcast::cuda
