#pragma once

#include <memory>
#include <vector>

#include "tests/sim/events/random_graph.hpp"

namespace spillcast {

/// A graph as SimGrid activities, with no actors, which is SimGrid's fastest way to run one.
class SimGridRun {
 public:
  explicit SimGridRun(const RandomGraph& random);
  ~SimGridRun();

  /// When each activity ended. Call it once.
  std::vector<double> run();

 private:
  struct Activities;
  std::unique_ptr<Activities> activities_;
};

}  // namespace spillcast
