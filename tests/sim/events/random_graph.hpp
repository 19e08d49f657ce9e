#pragma once

#include <vector>

#include "sim/events/activities.hpp"

namespace spillcast {

/// One way to use the resources. Weights are whole quarters, so that SimGrid can express them.
struct Route {
  std::vector<Demand> demands;
  double max_rate = std::numeric_limits<double>::infinity();
};

/// SimGrid takes one platform a process, so all random graphs share these resources and routes.
struct RandomPlatform {
  std::vector<double> capacities;
  std::vector<Route> routes;
};

const RandomPlatform& random_platform();

struct RandomGraph {
  ActivityGraph graph;
  /// By activity; -1 for one that is only a latency.
  std::vector<int> routes;
};

/// Activities in `streams` chains, so that at most that many run at once. Half are only a latency, and a
/// third also wait for another stream.
RandomGraph random_graph(unsigned seed, int activities, int streams);

}  // namespace spillcast
