#include "tests/sim/events/random_graph.hpp"

#include <array>
#include <random>

namespace spillcast {
namespace {

int between(std::mt19937& random, int lowest, int highest) {
  return lowest + static_cast<int>(random() % (highest - lowest + 1));
}

RandomPlatform make_platform() {
  std::mt19937 random(1);
  RandomPlatform platform{{3e6, 5e6, 12e6, 25e6, 26e6, 50e6, 90e6, 200e6}, std::vector<Route>(64)};
  for (Route& route : platform.routes) {
    ResourceId resource = between(random, 0, 7);
    for (int count = between(random, 1, 3); count > 0; --count) {
      route.demands.push_back({resource, between(random, 1, 8) / 4.0});
      resource = (resource + between(random, 1, 3)) % 8;
    }
    if (between(random, 0, 2) == 0) route.max_rate = 1e5 * between(random, 5, 100);
  }
  return platform;
}

}  // namespace

const RandomPlatform& random_platform() {
  static const RandomPlatform platform = make_platform();
  return platform;
}

RandomGraph random_graph(unsigned seed, int activities, int streams) {
  std::mt19937 random(seed);
  const RandomPlatform& platform = random_platform();
  RandomGraph result;
  for (const double capacity : platform.capacities) result.graph.add_resource(capacity);
  std::vector<ActivityId> last(streams, no_activity);
  for (int index = 0; index < activities; ++index) {
    const int stream = between(random, 0, streams - 1);
    const int other = between(random, 0, streams - 1);
    const std::array after{last[stream],
                           between(random, 0, 2) == 0 && other != stream ? last[other] : no_activity};
    const double latency = 1e-6 * between(random, 1, 20'000);
    const int route =
        between(random, 0, 1) == 0 ? -1 : between(random, 0, static_cast<int>(platform.routes.size()) - 1);
    if (route < 0) {
      last[stream] = result.graph.add({latency}, {}, after);
    } else {
      const Activity activity{between(random, 0, 1) * latency, 1.0 * between(random, 1000, 400'000),
                              platform.routes[route].max_rate};
      last[stream] = result.graph.add(activity, platform.routes[route].demands, after);
    }
    result.routes.push_back(route);
  }
  return result;
}

}  // namespace spillcast
