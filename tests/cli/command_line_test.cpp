#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

TEST(CommandLine, PrintsTheVersionAndHelp) {
  EXPECT_THAT(run_spillcast({"--version"}).out,
              ::testing::MatchesRegex("spillcast [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const Outcome help = run_spillcast({"--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_THAT(help.out, HasSubstr("Usage: spillcast COMMAND"));
}

TEST(CommandLine, AMissingOrUnknownCommandIsBadInput) {
  const Outcome unknown = run_spillcast({"lisst"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_EQ(unknown.out, "");
  EXPECT_THAT(unknown.err, HasSubstr("Did you mean list"));
  EXPECT_EQ(run_spillcast({}).status, 2);
  EXPECT_EQ(run_spillcast({"list", "nothing"}).status, 2);
}

TEST(CommandLine, AFullDiskFailsAndAClosedPipeDoesNot) {
  const Outcome full = run_shell("spillcast --help >/dev/full");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.err, HasSubstr("standard output: cannot write"));
  // The loop ends once the reader has gone.
  const Outcome closed =
      run_shell("(trap '' PIPE; while echo 2>/dev/null; do :; done; spillcast --help; echo $? >&2) | :");
  EXPECT_EQ(closed.err, "0\n");
}

TEST(CommandLine, AnEmptyFileNameIsNotTakenForNoFile) {
  for (const std::string command : {"predict --model opt-125m --trace", "run --model opt-125m --logits",
                                    "replay a.json --trace", "calibrate -o box.toml --from"}) {
    const Outcome outcome = run_shell("spillcast " + command + " ''");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr("the file name is empty")) << command;
  }
}

TEST(CommandLine, NoCommandWritesOverWhatItReads) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("s.toml", "[model]\nname = 'opt-125m'\n[job]\noutput = 2\n");
  const std::string trace = folder.path("t.json");
  ASSERT_EQ(run_spillcast({"predict", scenario, "--trace", trace}).status, 0);
  for (const Outcome& outcome : {run_spillcast({"predict", scenario, "--trace", scenario}),
                                 run_spillcast({"predict", scenario, "--best", "--trace", scenario}),
                                 run_spillcast({"replay", trace, "--trace", trace}),
                                 run_spillcast({"calibrate", "--from", trace, "-o", trace})}) {
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("a file that the command reads"));
  }
}

TEST(CommandLine, SetOverridesTheNameThatModelIsGiven) {
  EXPECT_THAT(run_spillcast({"model", "acme/tiny-GGUF:Q8_0", "--set", "model.name=opt-125m"}).out,
              HasSubstr("opt-125m"));
}

TEST(CommandLine, TheKeysOfMemoryPartsHaveNoSpaces) {
  const Value answer =
      run_shell("spillcast predict --model opt-125m --set machine.ram_used=1GiB --json").json();
  EXPECT_THAT(answer.find("memory")->find("ram")->find("parts")->keys(),
              ::testing::Contains("other_programs"));
}

TEST(CommandLine, ValidateReadsANamedPipe) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run_shell("cd " + folder.path() +
                " && mkfifo p && { printf 'gpu,dtype,m,n,k,seconds\\nt4,fp16,512,512,512,2e-5\\n' >p & "
                "spillcast validate p; }");
  EXPECT_THAT(outcome.out, HasSubstr("over 1 of 1 rows")) << outcome.err;
}

TEST(CommandLine, APlanKeyThatIsSetIsKeptInAnyLetterCase) {
  const Outcome outcome = run_shell(
      "spillcast plan --model opt-13b --gpu t4 --output 2 --no-advice --json --set Plan.Prefetch=0");
  const Value answer = outcome.json();
  const Value* prefetch = answer.find("best")->find("scenario")->find("plan")->find("prefetch");
  ASSERT_NE(prefetch, nullptr);
  EXPECT_EQ(prefetch->number(), 0);
}

}  // namespace
}  // namespace spillcast
