#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

class Train : public testing::Test {
 protected:
  static std::string file(const std::string& name) {
    return shell_quoted(source_path("tests/data/oracles/training/" + name));
  }

  std::string command(const std::string& flags) const {
    return "spillcast run --device cpu --batch 6 --model " + file("residual.toml") + " --data " +
           file("x.npy") + " --labels " + file("y.npy") + " " + flags;
  }
  Outcome shell(const std::string& line) const {
    return run_shell("cd " + shell_quoted(folder_.path()) + "; " + line);
  }
  Outcome run(const std::string& flags) const { return shell(command(flags)); }

  TemporaryFolder folder_;
};

TEST_F(Train, LearnsSavesAndScoresWhatItSaved) {
  const Outcome trained =
      run("--steps 40 --shuffle --set job.learning_rate=0.03 --set plan.activations=disk --save w --json");
  ASSERT_EQ(trained.status, 0) << trained.err;
  const Value answer = trained.json();
  const std::vector<Value>& losses = answer.find("losses")->items();
  ASSERT_EQ(losses.size(), 40);
  EXPECT_LT(losses.back().number(), losses.front().number() / 2);
  EXPECT_GT(answer.find("comparison")->find("steps_matched")->integer(), 50);
  EXPECT_EQ(answer.find("comparison")->find("steps_unmatched")->integer(), 0);
  const Outcome scored = run("--from w");
  EXPECT_THAT(scored.out, HasSubstr("of the 16 samples")) << scored.err;
  EXPECT_GT(run("--from w --json").json().find("accuracy")->number(), 0.7);
}

TEST_F(Train, RandomBatchesFollowTheSeed) {
  const auto losses = [&](const char* seed) {
    return to_json(
        *shell(
             std::string(
                 "spillcast run --device cpu --model small-cnn --set job.image=4 --steps 2 --json --seed ") +
             seed)
             .json()
             .find("losses"));
  };
  const std::string first = losses("1");
  EXPECT_EQ(losses("1"), first);
  EXPECT_NE(losses("2"), first);
}

TEST_F(Train, ALossThatIsNotFiniteStopsItAndKeepsTheLastSave) {
  folder_.write("w", "old");
  const Outcome outcome =
      run("--steps 200 --save w --set job.optimizer=momentum --set job.learning_rate=1000");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("the loss is not finite"));
  EXPECT_EQ(read_file(folder_.path("w"), mib), "old");
}

TEST_F(Train, AKillLeavesWholeWeightsAndCtrlCSavesTheLastStep) {
  const auto stopped_by = [&](const std::string& signal) {
    return shell("rm -f w; " + command("--steps 1000000 --save w --save-every 1 --json") +
                 " & while [ ! -e w ] && kill -0 $!; do sleep 0.02; done; sleep 0.05; kill -" + signal +
                 " $!; wait $!");
  };
  EXPECT_EQ(stopped_by("KILL").status, 137);
  EXPECT_EQ(run("--from w").status, 0);
  const Outcome outcome = stopped_by("INT");
  ASSERT_EQ(outcome.status, 130) << outcome.err;
  EXPECT_EQ(outcome.json().find("saved_step")->integer(), outcome.json().find("steps")->integer());
}

TEST_F(Train, ASavedScheduleTrainsAlike) {
  const std::string job =
      " --set job.kind=train --set job.micro_batch=3 --set job.optimizer=momentum --set plan.recompute=layer";
  ASSERT_EQ(
      shell("spillcast predict --device cpu --batch 6 --schedule s --model " + file("residual.toml") + job)
          .status,
      0);
  const Outcome saved = run("--schedule s --save a");
  ASSERT_EQ(saved.status, 0) << saved.err;
  ASSERT_EQ(run(job + " --save b").status, 0);
  EXPECT_TRUE(read_file(folder_.path("a"), mib) == read_file(folder_.path("b"), mib));
}

TEST_F(Train, RefusesByNameWhatItCannotExecute) {
  const std::pair<std::string, const char*> cases[]{
      {"spillcast run --device cpu --model gpt2 --set job.kind=train", "training a transformer"},
      {"spillcast run --device cpu --model ssd300-vgg16 --steps 1", "l2_norm"},
      {command("--set job.precision=mixed"), "mixed precision"},
      {command("--set job.optimizer=adam-8bit"), "adam-8bit"},
      {command("--weights fp16"), "fp16"},
      {command("--set job.image=12"), "job.image=8"},
      {command("--steps 0"), "--steps"},
      {command("--save " + file("x.npy")), "a file that the command reads"},
      {command("--from " + file("small-cnn.start.safetensors")), "'stem.weight' is missing"}};
  for (const auto& [line, words] : cases) {
    const Outcome outcome = shell(line);
    EXPECT_EQ(outcome.status, 2) << line;
    EXPECT_THAT(outcome.err, HasSubstr(words));
  }
}

}  // namespace
}  // namespace spillcast
