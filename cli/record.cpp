#include "api/record.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {
namespace {

std::string summary(const Recording& recording) {
  const auto counted = [](std::int64_t count, const char* one, const char* several) {
    return fmt::format("{} {}", count, count == 1 ? one : several);
  };
  return fmt::format(
      "Recorded {}, {} and {}. To see them: spillcast view {}\n",
      counted(recording.kernels, "kernel", "kernels"), counted(recording.copies, "copy", "copies"),
      counted(recording.ranges, "NVTX range", "NVTX ranges"), printable(shell_quoted(recording.trace)));
}

int run_record(const Arguments& arguments) {
  const Recording recording =
      record_program({arguments.values("COMMAND"), arguments.path("--out"), arguments.json()});
  for (const std::string& warning : recording.warnings) print_warning(warning);
  if (arguments.json()) {
    print(to_json(recording) + "\n");
  } else if (!recording.trace.empty()) {
    // Standard output is the program's.
    std::fputs(summary(recording).c_str(), stderr);
  }
  return recording.status;
}

}  // namespace

Command record_command() {
  return {"record",
          "Trace any CUDA program",
          "spillcast record -o trace.json -- python generate.py",
          {{"-o,--out", "FILE", "Where to write the trace", true},
           {"COMMAND", "", "The program and its arguments, after --", true, true}},
          run_record};
}

}  // namespace spillcast
