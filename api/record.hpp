#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spillcast {

struct RecordRequest {
  /// The program, found on the PATH, and its arguments.
  std::vector<std::string> command;
  std::string trace_path;
  /// Sends the program's standard output to standard error.
  bool output_to_stderr = false;
};

struct Recording {
  /// The program's exit status, or 128 plus the signal that ended it.
  int status = 0;
  /// The file that was written. Empty if there was nothing to write, and the warnings then say why.
  std::string trace;
  /// Those that started CUDA.
  std::int64_t processes = 0;
  std::int64_t kernels = 0;
  std::int64_t copies = 0;
  std::int64_t ranges = 0;
  std::vector<std::string> warnings;
};

/// Runs an unmodified CUDA program, and writes a trace of it and its child processes. While it runs, signals
/// that ask this process to stop go to the program. Throws before starting it if it cannot be recorded.
Recording record_program(const RecordRequest& request);

/// The object that `spillcast record --json` prints.
std::string to_json(const Recording& recording);

}  // namespace spillcast
