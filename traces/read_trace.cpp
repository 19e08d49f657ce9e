#include <filesystem>

#include "base/text.hpp"
#include "traces/limits.hpp"
#include "traces/readers.hpp"

namespace spillcast {
namespace {

bool is_nsight_report(const std::string& path, ByteSource& source) {
  return source.starts_with("NVIDIA Tegra Profiler Report") || path.ends_with(".nsys-rep") ||
         path.ends_with(".qdrep");
}

Error needs_export(const std::string& path) {
  const std::string exported = std::filesystem::path(path).replace_extension(".sqlite");
  return bad_input(printable(path), "this is an Nsight Systems report, whose format is not public",
                   printable("Export it, and name the result: nsys export --type sqlite --output " +
                             shell_quoted(exported) + " " + shell_quoted(path)));
}

}  // namespace

TraceFile read_trace_file(const std::string& path, const ReadProgress& progress) {
  ByteSource source(path, progress);
  if (source.starts_with("SQLite format 3")) return read_nsight(source);
  if (is_nsight_report(path, source)) throw needs_export(path);
  return read_chrome(source);
}

Trace read_trace(const std::string& path, const ReadProgress& progress) {
  std::error_code ignored;
  Trace trace = std::filesystem::is_directory(path, ignored) ? read_trace_folder(path, progress)
                                                             : read_trace_file(path, progress).trace;
  // So that the difference of two traces' differences still fits.
  if (trace.extent().length() > max_trace_time)
    throw past_trace_limit(printable(path), "126 years from the first span to the last");
  return trace;
}

}  // namespace spillcast
