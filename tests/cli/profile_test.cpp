#include <gmock/gmock.h>

#include "tests/profiler/replay/script.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using ::testing::HasSubstr;

class TraceCommands : public ::testing::Test {
 protected:
  TraceCommands() {
    Script script("NVIDIA A100-SXM4-40GB");
    script.to_gpu({0, 6000}, {0, 6000}, 50'000'000, 7, HostPages::pageable, "cudaMemcpy");
    script.kernel({6000, 6000}, {6000, 8000}, 7, "gemm\x1b[2J");
    write_trace(script.trace, trace);
  }

  TemporaryFolder folder;
  std::string trace = folder.path("my trace.json");
};

TEST_F(TraceCommands, ProfileGivesTheFindingAndTheCommandToTryIt) {
  const Outcome outcome = run_spillcast({"profile", trace});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("The GPU computed for 25% of 8.00 ms."));
  EXPECT_THAT(outcome.out, HasSubstr("1. Copies use pageable memory"));
  EXPECT_THAT(outcome.out, HasSubstr("spillcast replay '" + trace + "' --fix pageable_copies"));
  EXPECT_THAT(outcome.out, ::testing::Not(HasSubstr("\x1b")));
  const Value json = run_spillcast({"profile", trace, "--json"}).json();
  EXPECT_EQ(json.find("devices")->items().at(0).find("file")->text(), "my trace.json");
}

TEST_F(TraceCommands, ProfileSaysWhereCopiesTakeMostOfTheTimeAndNoFixHelps) {
  // 25 GB/s is all that this card's link gives.
  Script script("NVIDIA A100-SXM4-40GB");
  script.to_gpu({0, 1}, {1, 6000}, 150'000'000, 7, HostPages::pinned, "cudaMemcpyAsync");
  script.kernel({1, 2}, {6000, 6100}, 7, "gemm");
  write_trace(script.trace, trace);
  EXPECT_THAT(run_spillcast({"profile", trace}).out, HasSubstr("Most of the time goes to copies"));
}

TEST_F(TraceCommands, ReplayWritesATraceThatProfilesAsItSays) {
  const std::string out = folder.path("out.json");
  const Value json =
      run_spillcast({"replay", trace, "--speed", "link=2", "--speed", "kernel=4", "--trace", out, "--json"})
          .json();
  EXPECT_DOUBLE_EQ(json.find("measured_s")->number(), 0.008);
  EXPECT_DOUBLE_EQ(json.find("replayed_s")->number(), 0.0035);
  EXPECT_EQ(run_spillcast({"profile", out, "--json"}).json().find("span_ns")->integer(), 3'500'000);
}

TEST_F(TraceCommands, ReplayRefusesBadOptionsAndKeepsItsInput) {
  for (const auto& [flag, value] : std::map<std::string, std::string>{
           {"--speed", "2"}, {"--set", "job.batch=2"}, {"--fix", "all"}, {"--trace", trace}}) {
    EXPECT_EQ(run_spillcast({"replay", trace, flag, value}).status, 2) << flag;
  }
}

}  // namespace
}  // namespace spillcast
