#include "api/record.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "api/detail/output_paths.hpp"
#include "base/error.hpp"
#include "base/installed.hpp"
#include "base/text.hpp"
#include "base/value_lists.hpp"
#include "executor/cuda/record/child.hpp"
#include "executor/cuda/record/timeline.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

std::string find_injection_library() {
  std::error_code error;
  std::string library = installed_path("lib/libspillcast_record.so");
  if (std::filesystem::exists(library, error)) return library;
  throw failure("record", fmt::format("this spillcast was built without CUDA: {} is missing", library),
                "Install the CUDA toolkit, version 12 or later with CUPTI, and build again.");
}

void check_request(const RecordRequest& request) {
  if (request.command.empty()) {
    throw bad_input("record", "no command is given",
                    "Name it after `--`: spillcast record -o out.json -- COMMAND.");
  }
  if (const char* other = std::getenv(injection_variable); other && *other) {
    throw bad_input(injection_variable, "another profiler is attached: " + in_quotes(other),
                    "CUDA serves one at a time. Run outside it, or unset the variable.");
  }
  check_output_paths({request.trace_path}, {});
}

void count_work(const record::ProcessRecording& process, Recording& recording) {
  ++recording.processes;
  for (const cupti::Activity& activity : process.activities.all) {
    recording.kernels += activity.kind == cupti::Kind::kernel ? 1 : 0;
    recording.copies += activity.kind == cupti::Kind::copy ? 1 : 0;
    recording.ranges += activity.kind == cupti::Kind::range ? 1 : 0;
  }
}

void describe_recording(const RecordRequest& request, std::span<const record::ProcessRecording> processes,
                        TraceInfo& info) {
  for (const std::string& word : request.command)
    info.title += (info.title.empty() ? "" : " ") + shell_quoted(word);
  for (const record::ProcessRecording& process : processes) {
    if (!process.problem.empty()) {
      info.notes.push_back(fmt::format("process {} was not traced: {}", process.process, process.problem));
    } else if (!process.finished) {
      info.truncated = true;
      info.notes.push_back(
          fmt::format("the last records of process {} are missing: it was killed, left by _exit, is still "
                      "running, or filled TMPDIR",
                      process.process));
    }
  }
}

}  // namespace

Recording record_program(const RecordRequest& request) {
  check_request(request);
  const std::string library = find_injection_library();
  const record::SpoolFolder spool;
  Recording recording;
  recording.status = record::run_child(
      request.command,
      {fmt::format("{}={}", injection_variable, library), "NVTX_INJECTION64_PATH=" + library,
       fmt::format("{}={}", record::spool_variable, spool.path())},
      request.output_to_stderr);

  const std::vector<record::ProcessRecording> processes = spool.read();
  for (const record::ProcessRecording& process : processes) count_work(process, recording);
  Trace trace = record::to_trace(processes);
  describe_recording(request, processes, trace.info());
  recording.warnings = trace.info().notes;
  for (const auto& [what, count] : trace.info().repairs)
    recording.warnings.push_back(fmt::format("{}: {}", what, count));

  if (trace.span_count() > 0) {
    write_trace(trace, request.trace_path);
    recording.trace = request.trace_path;
  } else if (processes.empty()) {
    recording.warnings.push_back(
        in_quotes(request.command.front()) +
        " never used CUDA, so no trace was written\n  Check that it finds a GPU, and "
        "that it hands its environment on to the process that uses one.");
  } else {
    recording.warnings.emplace_back("nothing was recorded, so no trace was written");
  }
  return recording;
}

std::string to_json(const Recording& recording) {
  Value object = Value::object();
  object.set("version", 1).set("status", recording.status);
  object.set("trace", recording.trace.empty() ? Value() : Value(recording.trace));
  object.set("processes", recording.processes).set("kernels", recording.kernels);
  object.set("copies", recording.copies).set("ranges", recording.ranges);
  return to_json(object.set("warnings", list_of(recording.warnings)));
}

}  // namespace spillcast
