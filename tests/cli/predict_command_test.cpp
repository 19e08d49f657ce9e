#include "api/question.hpp"
#include "base/field.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using ::testing::Not;

TEST(PredictCommand, AnswersInTextAndJson) {
  const Outcome text = run_shell("spillcast predict --model opt-125m --gpu 4090 --ram 24gb --output 4");
  EXPECT_EQ(text.status, 0) << text.err;
  EXPECT_THAT(text.out, ::testing::StartsWith("✓"));
  EXPECT_THAT(text.out, Not(HasSubstr("\x1b")));

  const Value document = run_shell("spillcast predict --model opt-125m --output 4 --json").json();
  const Field json(document, "");
  EXPECT_TRUE(json.at("fits").flag());
  EXPECT_DOUBLE_EQ(json.at("tokens_per_s").number(), 4 / json.at("total_s").number());
}

TEST(PredictCommand, AJobThatDoesNotFitStillGetsItsReport) {
  // 350 GB of weights cannot lie on a 24 GiB card.
  const Outcome outcome = run_shell("spillcast predict --model opt-175b --set plan.weights=gpu --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_FALSE(Field(outcome.json(), "").at("fits").flag());
}

TEST(PredictCommand, TrainIsShortForItsKey) {
  const std::string job = "spillcast predict --model resnet-18 --json ";
  const Outcome outcome = run_shell(job + "--train");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, run_shell(job + "--set job.kind=train").out);
  EXPECT_THAT(run_shell(job + "--train --set job.lora=16").err, HasSubstr("job.trainable"));
}

TEST(PredictCommand, AFileAndItsFlagsGiveOneAnswer) {
  const Question question{"",
                          {{"model.name", "opt-125m"},
                           {"model.weights", "int8"},
                           {"model.layers", "3"},
                           {"machine.gpu", "t4"},
                           {"machine.ram", "16 GB"},
                           {"machine.pcie", "3.0 x4"},
                           {"machine.budget", "1 GiB"},
                           {"job.batch", "2"},
                           {"job.prompt", "8"},
                           {"job.output", "3"},
                           {"plan.weights", "ram"}}};
  const TemporaryFolder folder;
  const Outcome from_file = run_spillcast({"predict", folder.write("a b.toml", to_toml(question)), "--json"});
  ASSERT_EQ(from_file.status, 0) << from_file.err;
  EXPECT_EQ(run_shell("spillcast predict --json " + to_flags(question)).out, from_file.out);
  EXPECT_EQ(
      run_shell("spillcast predict - --json <" + shell_quoted(folder.write("s", to_json(question)))).out,
      from_file.out);
}

TEST(PredictCommand, TheLastFlagWinsWhateverItsForm) {
  const std::string command = "spillcast predict --json --model opt-125m ";
  const std::string expected = run_shell(command + "--output 3").out;
  EXPECT_EQ(run_shell(command + "--output 9 --set job.output=5 --output=3").out, expected);
  EXPECT_EQ(run_shell(command + "--set job.output=5 --output 9 --set job.output=3").out, expected);
}

TEST(PredictCommand, BadInputExitsWithTwoAndSaysWhy) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--gpu rtx-4091", "rtx-4090"},
      {"--modle x", "Did you mean --model"},
      {"--batch -1", "--batch: -1 is out of"},
      {"--ram 64 GiB", "GiB"},
      {"--set machine.ram", "not KEY=VALUE"},
      {"--set machine.rma=1GB", "machine.ram"},
      {"--output", "--output"},
      {"absent.toml", "absent.toml"},
      {"a.toml b.toml", "unexpected argument 'b.toml'"}};
  for (const auto& [flags, message] : cases) {
    const Outcome outcome = run_shell("spillcast predict --model opt-125m " + flags);
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_EQ(outcome.out, "") << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(PredictCommand, WarningsGoToStandardError) {
  const Outcome outcome = run_shell("spillcast predict --model opt-125m --pcie '5.0 x16'");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: --pcie: rtx-4090 cannot use all of"));
}

TEST(PredictCommand, HelpHasAnExample) {
  EXPECT_THAT(run_spillcast({"predict", "--help"}).out, HasSubstr("Example\n  spillcast predict --model"));
}

}  // namespace
}  // namespace spillcast
