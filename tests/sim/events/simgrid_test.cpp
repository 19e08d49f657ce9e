#include <gtest/gtest.h>

#include "tests/sim/events/simgrid_oracle.hpp"

namespace spillcast {
namespace {

void expect_agreement(unsigned seed, int activities, int streams) {
  const RandomGraph random = random_graph(seed, activities, streams);
  const std::vector<ActivityTime> times = run_activities(random.graph);
  const std::vector<double> expected = SimGridRun(random).run();
  for (int id = 0; id < activities; ++id) {
    ASSERT_NEAR(times[id].end, expected[id], 1e-6 * expected[id]) << "seed " << seed << ", activity " << id;
  }
}

TEST(EngineAgainstSimGrid, AgreesOnEveryEndWithAFewStreams) {
  for (unsigned seed = 0; seed < 40; ++seed) expect_agreement(seed, 300, 2 + static_cast<int>(seed % 12));
}

TEST(EngineAgainstSimGrid, AgreesOnEveryEndWithHundredsOfStreams) {
  for (unsigned seed = 0; seed < 2; ++seed) expect_agreement(seed, 1200, 300);
}

}  // namespace
}  // namespace spillcast
