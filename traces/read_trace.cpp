#include <filesystem>

#include "base/text.hpp"
#include "traces/readers.hpp"
#include "traces/stream_lanes.hpp"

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
  if (std::filesystem::is_directory(path, ignored)) return read_trace_folder(path, progress);
  TraceFile file = read_trace_file(path, progress);
  if (file.ranks > 1) name_ranks(file.trace);
  return std::move(file.trace);
}

}  // namespace spillcast
