// What a report must say so that its figures do not mislead.
#include <gmock/gmock.h>

#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Caveats, TheWayBetweenGpusIsAnAssumptionUntilItIsGiven) {
  const std::string job =
      "spillcast predict --model llama-3.1-8b --layers 2 --gpu h100-80gb-sxm --set machine.gpu_count=2 "
      "--engine vllm --args '--tensor-parallel-size 2' --output 2 --json";
  EXPECT_THAT(run_shell(job).out, HasSubstr("through RAM, though they can have NVLink"));
  EXPECT_THAT(run_shell(job + " --set machine.peer_link=pcie").out, Not(HasSubstr("can have NVLink")));
}

TEST(Caveats, ExpertsThatOutgrowRamGetAWarning) {
  const std::string job =
      "spillcast predict --model gpt-oss-20b --gpu none --engine llama.cpp --output 2 --ram ";
  // Its experts take 10 GB.
  EXPECT_THAT(run_shell(job + "10GiB --args --no-repack").err, HasSubstr("taken to stay cached"));
  EXPECT_THAT(run_shell(job + "32GiB --args --no-repack").err, Not(HasSubstr("cached")));
}

TEST(Caveats, AnEmbeddingTableInRamIsNoOffloading) {
  const std::string job =
      "spillcast predict --model llama-3.1-8b --layers 2 --engine llama.cpp --output 2 --args ";
  EXPECT_THAT(run_shell(job + "'-ngl 99'").out, ::testing::StartsWith("✓ It fits: "));
  EXPECT_THAT(run_shell(job + "'-ngl 1'").out, ::testing::StartsWith("✓ It fits by offloading"));
}

TEST(Caveats, TheOffloadingOfferedToVllmLetsItStart) {
  const std::string job =
      "spillcast predict --model qwen2.5-14b --gpu t4 --ram 128GiB --engine vllm --output 2 ";
  const Value refusal = run_shell(job + "--json").json();
  const std::string flags = refusal.find("remedies")->items().back().find("flags")->text();
  ASSERT_THAT(flags, HasSubstr("--cpu-offload-gb"));
  const Outcome again = run_shell(job + flags);
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.err, Not(HasSubstr("does not start")));
}

TEST(Caveats, EachSequenceOfABatchWaitsAWholeStepForItsToken) {
  const std::string job =
      "spillcast predict --model opt-66b --gpu t4 --ram 256GiB --batch 2 --prompt 0 --output 1";
  // With no prompt and one token, that step is the whole job.
  const double step = run_shell(job + " --json").json().find("total_s")->number();
  const std::string text = run_shell(job).out;
  EXPECT_NEAR(std::stod(text.substr(text.find("a token every") + 13)), step, step / 100);
}

}  // namespace
}  // namespace spillcast
