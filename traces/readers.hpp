#pragma once

#include "base/error.hpp"
#include "traces/byte_source.hpp"

namespace spillcast {

/// What one file holds.
struct TraceFile {
  Trace trace;
  /// What its times count from, since 1970. It aligns the files of a folder.
  Nanoseconds epoch = 0;
};

/// A file of some other kind, which a folder of traces may hold as well.
struct NotATrace : Error {
  NotATrace(const std::string& where, const std::string& why)
      : Error(ErrorKind::bad_input, where, "this is not a trace: " + why,
              "Name a PyTorch or Chrome trace (.json), an Nsight Systems export (.sqlite), or a folder of "
              "them.") {}
};

TraceFile read_chrome(ByteSource& source);
TraceFile read_nsight(ByteSource& source);
/// Chooses the reader by the file's content.
TraceFile read_trace_file(const std::string& path, const ReadProgress& progress);
/// Each file is a rank.
Trace read_trace_folder(const std::string& path, const ReadProgress& progress);

}  // namespace spillcast
