#include "tests/support/program.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {

Outcome run_shell(const std::string& line) {
  const TemporaryFolder folder;
  const std::string script =
      fmt::format("PATH={}:\"$PATH\"; exec </dev/null >{} 2>{}\n{}", shell_quoted(binary_path("bin")),
                  shell_quoted(folder.path("out")), shell_quoted(folder.path("err")), line);
  const int status = std::system(script.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(folder.path("out"), gib), read_file(folder.path("err"), gib)};
}

Outcome run_spillcast(const std::vector<std::string>& arguments) {
  std::string line = "exec spillcast";
  for (const std::string& argument : arguments) line += " " + shell_quoted(argument);
  return run_shell(line);
}

}  // namespace spillcast
