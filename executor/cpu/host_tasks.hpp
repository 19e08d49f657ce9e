#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <optional>

#include "executor/device.hpp"
#include "executor/storage/disk_mover.hpp"
#include "kernels/cpu/processor.hpp"

namespace spillcast {

/// Does the tasks that need no GPU: kernels on the CPU, and everything that touches the disk.
class HostTasks {
 public:
  HostTasks(const DevicePlan& plan, Status& status);

  /// Runs the order now, on the calling thread, and fills in its record. Streams may call it at once.
  void run(const Order& order);
  /// Seconds since it was made.
  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - origin_).count();
  }

 private:
  std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  kernels::cpu::Processor processor_;
  /// One for each stream that uses the disk.
  std::deque<std::optional<DiskMover>> movers_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace spillcast
