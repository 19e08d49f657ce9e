#include <filesystem>

#include "base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

Value answer(const std::string& flags, int status = 0) {
  const Outcome outcome =
      run_shell("cd " + shell_quoted(source_path("")) + " && spillcast predict --json " + flags);
  EXPECT_EQ(outcome.status, status) << flags << outcome.err;
  return outcome.json();
}

double figure(const std::string& flags, const char* key) {
  return answer(flags).find(key)->number();
}

TEST(Answers, EveryReferenceModelGetsOne) {
  REQUIRE_SHARED();
  int models = 0;
  for (const auto& entry : std::filesystem::directory_iterator(shared_path("models"))) {
    if (!std::filesystem::exists(entry.path() / "config.json")) continue;
    EXPECT_GT(figure("--output 2 --model " + shell_quoted(entry.path().string()), "decode_tokens_per_s"), 0);
    ++models;
  }
  EXPECT_GE(models, 55);
}

TEST(Answers, AllOf175BInPinnedRamTakes14SecondsAToken) {
  EXPECT_NEAR(1 / figure("examples/175b-on-24gb.toml", "decode_tokens_per_s"), 350e9 / 25e9, 0.05);
}

TEST(Answers, ALargeBatchHidesTheCopies) {
  EXPECT_EQ(answer("examples/paging-layers.toml --batch 1").find("bottleneck")->text(), "link");
  EXPECT_EQ(answer("examples/paging-layers.toml --batch 32").find("bottleneck")->text(), "gpu_compute");
}

TEST(Answers, ThePromptIsStreamedAndDecodingStaysOnTheCpu) {
  const std::string example = "examples/70b-at-4-bits.toml";
  const std::string side = example + " --set plan.spilled_compute=";
  EXPECT_GT(figure(example, "decode_tokens_per_s"), 1.5 * figure(side + "gpu", "decode_tokens_per_s"));
  EXPECT_GT(figure(example, "prefill_tokens_per_s"), 1.5 * figure(side + "cpu", "prefill_tokens_per_s"));
}

TEST(Answers, EveryRemedyForAJobThatDoesNotFitWorks) {
  for (const std::string job :
       {"--model llama-3-8b --gpu rtx-3060-12gb --set plan.weights=gpu",
        "--model llama-3.2-1b --layers 2 --gpu t4 --batch 512 --prompt 2048",
        "--model llama-3-8b --layers 8 --gpu none --ram 2GiB --set machine.disk_size=1GB"}) {
    const Value refusal = answer(job, 3);
    EXPECT_THAT(refusal.find("verdict")->text(), HasSubstr(" short"));
    EXPECT_FALSE(refusal.find("remedies")->items().empty()) << job;
    for (const Value& remedy : refusal.find("remedies")->items()) {
      EXPECT_TRUE(answer(job + " " + remedy.find("flags")->text()).find("fits")->flag());
    }
  }
}

TEST(Answers, SizesPastALimitAreRefused) {
  const Outcome overflow =
      run_shell("spillcast predict --model opt-175b --batch 1000000000 --prompt 1000000000");
  EXPECT_EQ(overflow.status, 2);
  EXPECT_THAT(overflow.err, HasSubstr("limit"));
  const Outcome slices = run_shell("spillcast predict --model opt-175b --batch 1000000 --set plan.slice=1");
  EXPECT_EQ(slices.status, 2);
  EXPECT_THAT(slices.err, HasSubstr("Use slices of at least"));
}

}  // namespace
}  // namespace spillcast
