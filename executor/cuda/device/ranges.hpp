#pragma once

#include <cstdint>
#include <optional>

#include "executor/task.hpp"

/// NVTX ranges in the domain "spillcast". They time the thread that issues; Nsight projects them onto the
/// GPU.
namespace spillcast::cuda {

class StepRange {
 public:
  explicit StepRange(const Order& order);
  StepRange(const StepRange&) = delete;
  StepRange& operator=(const StepRange&) = delete;
  ~StepRange();
};

/// Spans a stream's consecutive steps of one layer. Any thread may close it.
class LayerRange {
 public:
  LayerRange() = default;
  LayerRange(const LayerRange&) = delete;
  LayerRange& operator=(const LayerRange&) = delete;
  ~LayerRange() { close(); }

  void enter(std::int32_t layer);
  void close();

 private:
  std::optional<std::int32_t> layer_;
  std::uint64_t id_ = 0;
};

}  // namespace spillcast::cuda
