#pragma once

#include <functional>
#include <vector>

#include "executor/device.hpp"

namespace spillcast {

/// Times tasks on a device, through the same streams as a run.
class Bench {
 public:
  /// Gives the task for each repeat in turn.
  using Tasks = std::function<Task()>;

  Bench(Device& device, std::size_t streams) : device_(device), submitted_(streams) {}

  /// Seconds for each task, back to back, over about `duration` or one task.
  double time(StreamId stream, const Tasks& tasks, double duration);
  /// The same for two streams, over the time in which both run. `alone` is what each takes by itself.
  std::array<double, 2> time_together(std::array<StreamId, 2> streams, const std::array<Tasks, 2>& tasks,
                                      std::array<double, 2> alone, double duration);
  /// From the end of a task to the start of one on the other stream that waits for it, in the median.
  double hand_over(std::array<StreamId, 2> streams, const std::array<Tasks, 2>& tasks, int count);

 private:
  Ticket submit(StreamId stream, Task task, StepRecord& record, std::vector<Ticket> waits = {});

  Device& device_;
  std::vector<std::int64_t> submitted_;
};

double median(std::vector<double> values);

}  // namespace spillcast
