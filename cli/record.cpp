#include "api/record.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "base/text.hpp"
#include "base/value.hpp"
#include "cli/command.hpp"
#include "cli/text/terminal.hpp"

namespace spillcast {
namespace {

Value to_value(const Recording& recording, const std::string& path) {
  Value warnings = Value::list();
  for (const std::string& warning : recording.warnings) warnings.push(warning);
  Value value = Value::object();
  value.set("version", 1).set("status", recording.status);
  value.set("trace", recording.trace_written ? Value(path) : Value());
  value.set("processes", recording.processes).set("kernels", recording.kernels);
  value.set("copies", recording.copies).set("ranges", recording.ranges).set("warnings", std::move(warnings));
  return value;
}

std::string summary(const Recording& recording, const std::string& path) {
  const auto counted = [](std::int64_t count, const char* one, const char* several) {
    return fmt::format("{} {}", count, count == 1 ? one : several);
  };
  return fmt::format("Recorded {}, {} and {}. To see them: spillcast view {}\n",
                     counted(recording.kernels, "kernel", "kernels"),
                     counted(recording.copies, "copy", "copies"),
                     counted(recording.ranges, "NVTX range", "NVTX ranges"), printable(shell_quoted(path)));
}

int run_record(const Arguments& arguments) {
  const std::string path = arguments.path("--out");
  const Recording recording = record_program({arguments.values("COMMAND"), path, arguments.json()});
  for (const std::string& warning : recording.warnings) print_warning(warning);
  if (arguments.json()) {
    print(to_json(to_value(recording, path)) + "\n");
  } else if (recording.trace_written) {
    // Standard output is the program's.
    std::fputs(summary(recording, path).c_str(), stderr);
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
