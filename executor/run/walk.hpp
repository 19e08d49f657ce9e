#pragma once

#include <functional>

#include "executor/run/binding.hpp"
#include "executor/run/execute.hpp"

namespace spillcast {

/// The one walk over a schedule: it unrolls a phase and hands its steps to the device in order.
class Walk {
 public:
  /// Gives the task of one iteration of a step.
  using Tasks = std::function<Task(const Phase& phase, const Step& step, std::int64_t iteration)>;

  Walk(const Schedule& schedule, Device& device, Tasks tasks);

  /// Has the next run of each phase timed step by step, as far as `traced_iterations` allows. The records lie
  /// in `result`, which must stay where it is.
  void record(std::int64_t step_limit, Measurement& result);
  /// Returns the seconds that it took.
  double run_phase(std::int32_t index, std::int64_t iterations);
  /// Runs one iteration of each phase, so that every kernel is loaded.
  void warm_up(Status& status);
  /// Completes the records, and adds what the device and the files have to say.
  void finish(const Binding& binding, Measurement& result);

 private:
  struct PhaseNotes {
    std::vector<std::string> names;
    /// By step: whether a step of another stream waits for it.
    std::vector<bool> awaited;
    StepRecord* records = nullptr;
    std::int64_t iterations_to_record = 0;
  };

  const Schedule& schedule_;
  Device& device_;
  Tasks tasks_;
  std::vector<PhaseNotes> phases_;
  std::vector<std::int64_t> submitted_;
  double origin_ = 0;
};

}  // namespace spillcast
