#include "tests/support/errors.hpp"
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

}  // namespace
}  // namespace spillcast
