#include <filesystem>

#include "base/files.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace spillcast::fuzz {

void PrintTo(const Target& target, std::ostream* out) {
  *out << target.name;
}

namespace {

class Fuzzed : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override { furnish(folder); }

  const TemporaryFolder folder;
};

// A seed that is refused would leave the fuzzer at the parser's door.
TEST_P(Fuzzed, TakesItsSeedsAndSurvivesItsPastCrashes) {
  const std::vector<std::string> seeds = seeds_of(GetParam().name);
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds)
    EXPECT_EQ(attempt(GetParam(), seed, folder), "") << seed.substr(0, 300);

  for (const auto& crash : std::filesystem::directory_iterator(source_path("tests/fuzz/crashes"))) {
    const std::string name = crash.path().filename();
    if (name.substr(0, name.find('-')) != GetParam().name) continue;
    EXPECT_NO_THROW(attempt(GetParam(), read_file(crash.path(), mib), folder)) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Parser, Fuzzed, testing::ValuesIn(targets().begin(), targets().end()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace spillcast::fuzz
