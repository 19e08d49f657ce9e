#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "executor/cuda/cupti/collector.hpp"
#include "executor/device.hpp"

namespace spillcast::cuda {

/// Decides how each GPU task is timed, and turns CUPTI's activities into the records of steps.
/// SPILLCAST_CUDA_TIMING is `cupti`, `events` or `off`.
class StepTimer {
 public:
  StepTimer(bool may_trace, const std::function<double()>& clock);

  bool needs_events(const Order& order) const;
  /// While `tag` lives, the thread's GPU work counts towards the order's record, unless events time that.
  void trace(const Order& order, std::optional<cupti::ScopedId>& tag);
  /// As `Device::complete_records`.
  std::map<std::string, std::int64_t> complete();
  /// Empty unless events had to stand in for CUPTI.
  const std::string& warning() const { return warning_; }

 private:
  void keep(const cupti::Activities& buffer);

  bool off_ = false;
  std::string warning_;
  /// A moment on both clocks.
  std::int64_t origin_ns_ = 0;
  double origin_ = 0;
  std::mutex mutex_;
  /// A record's external id is its index.
  std::deque<StepRecord*> records_;
  std::vector<cupti::Activities> buffers_;
  std::size_t kept_ = 0;
  /// Last, since it delivers to the members above until it is gone.
  std::optional<cupti::Collector> collector_;
};

}  // namespace spillcast::cuda
