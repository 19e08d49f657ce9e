#pragma once

#include "executor/cuda/device/lane.hpp"
#include "executor/cuda/device/memories.hpp"
#include "kernels/cuda/launcher.hpp"

namespace spillcast::cuda {

/// Brings a gather's indices to the host, wherever they lie.
class IndexReader {
 public:
  explicit IndexReader(const Memories& memories);

  /// Waits for `stream`, and for nothing else. The result lasts until the next call.
  std::span<std::int32_t> read(const Gather& gather, cudaStream_t stream);

 private:
  const Memories& memories_;
  std::vector<std::int32_t> indices_;
};

/// Queues the tasks of one GPU stream. Only pageable memory makes it wait.
class GpuTasks {
 public:
  GpuTasks(StreamKind kind, Lane& lane, Memories& memories);

  /// Does what must come between the task's waits and its start.
  void prepare(const Task& task) const;
  void issue(const Order& order);

 private:
  void copy(const Copy& copy) const;
  void gather(const Gather& gather, StepRecord* record);
  bool gather_by_kernel(const Gather& gather);
  void migrate(const Migrate& migrate) const;

  Lane& lane_;
  const Memories& memories_;
  IndexReader indices_;
  gpu::Blas blas_;
  std::optional<gpu::Launcher> launcher_;
};

}  // namespace spillcast::cuda
