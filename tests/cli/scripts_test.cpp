#include "base/text.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

/// Asks for the desktop's packages on a mock system whose dpkg-query and apt-get run these lines.
Outcome need_desktop(const std::string& dpkg_query, const std::string& apt_get) {
  const TemporaryFolder tools;
  tools.write("dpkg-query", "#!/bin/sh\n" + dpkg_query);
  tools.write("apt-get", "#!/bin/sh\n" + apt_get);
  tools.write("sudo", "#!/bin/sh\nshift; exec \"$@\"");
  return run_shell(
      "cd " + shell_quoted(tools.path()) + " && chmod +x * && PATH=$PWD:$PATH bash -c " +
      shell_quoted("source " + shell_quoted(source_path("scripts/common.sh")) + "; need desktop"));
}

TEST(Scripts, InstallWhatIsMissingAfterAnUpdate) {
  const Outcome outcome = need_desktop("exit 1", "echo \"apt $*\" >&2; echo chatter");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("apt .* update\n.*apt .* install .*qt6-base-dev"));
}

TEST(Scripts, ListWhatTheyCouldNotInstall) {
  EXPECT_THAT(need_desktop("exit 1", "exit 100").err, HasSubstr("sudo apt-get install qt6-base-dev"));
}

TEST(Scripts, LeaveAptAloneWhenAllIsThere) {
  EXPECT_EQ(need_desktop("printf 'installed:%s ' \"$@\"", "echo called >&2").err, "");
}

}  // namespace
}  // namespace spillcast
