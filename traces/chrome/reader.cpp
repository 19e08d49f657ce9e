#include <fmt/core.h>

#include "traces/chrome/importer.hpp"
#include "traces/chrome/json_stream.hpp"
#include "traces/limits.hpp"
#include "traces/trace_file.hpp"

namespace spillcast {
namespace {

constexpr const char* name_a_trace = "Name a Chrome trace (.json or .json.gz), such as --trace writes.";

/// Finds the list of events in a file, and hands each to the importer.
class Reader {
 public:
  Reader(const std::string& path, const ReadProgress& progress)
      : source_(path, progress), stream_(source_), importer_(source_.name()) {}

  Trace read() && {
    if (stream_.peek() == JsonStream::end_of_file)
      throw bad_input(source_.name(), "the file is empty", name_a_trace);
    if (stream_.peek() == '[') {
      // The format lets a bare list stay open.
      if (!read_events()) importer_.count_repair("missing closing brackets added");
    } else if (stream_.take('{')) {
      read_object();
    } else {
      throw bad_input(source_.name(), "this is not a trace: it is not JSON", name_a_trace);
    }
    if (stream_.peek() != JsonStream::end_of_file) importer_.count_repair("text after the trace ignored");
    Trace trace = std::move(importer_).finish();
    trace.info().truncated |= cut_;
    if (trace.span_count() == 0) {
      throw bad_input(source_.name(),
                      cut_ ? "the trace is cut before its first span" : "the trace has no spans",
                      name_a_trace);
    }
    return trace;
  }

 private:
  void read_object() {
    bool has_events = false;
    while (!stream_.take('}')) {
      if (stream_.take(',')) continue;
      if (stream_.peek() == JsonStream::end_of_file) {
        importer_.count_repair("missing closing brackets added");
        break;
      }
      if (stream_.peek() != '"' && has_events) return;
      if (stream_.peek() != '"')
        throw bad_input(stream_.where(), "this is not a trace: it is not JSON", name_a_trace);
      const bool is_events = stream_.value() == R"("traceEvents")";
      stream_.take(':');
      if (is_events && stream_.peek() == '[') {
        has_events = true;
        cut_ |= !read_events();
      } else {
        stream_.skip_value();
      }
    }
    if (!has_events) {
      throw bad_input(source_.name(), "this is not a trace: it has no list of traceEvents", name_a_trace);
    }
  }

  /// False if the file ends before the list does.
  bool read_events() {
    stream_.take('[');
    while (!stream_.take(']')) {
      if (stream_.take(',')) continue;
      if (stream_.peek() == JsonStream::end_of_file) return false;
      if (const std::optional<std::string_view> json = stream_.value()) {
        read_event(*json);
      } else {
        importer_.count_repair("events cut short dropped");
        cut_ = true;
      }
    }
    return true;
  }

  void read_event(std::string_view json) {
    if (++events_ > max_trace_events)
      throw past_trace_limit(stream_.where(), fmt::format("{} events", max_trace_events));
    if (json == "{}") return;  // Many producers end the list with one, to avoid a trailing comma.
    const ChromeEvent* event = parser_.parse(json);
    if (event == nullptr) {
      if (events_ == 1 && !json.starts_with('{')) {
        throw bad_input(stream_.where(), "this is not a trace: its list does not hold events", name_a_trace);
      }
      return importer_.count_repair("malformed events dropped");
    }
    if (std::max(event->name.size(), event->category.size()) > max_trace_name_bytes) {
      throw past_trace_limit(stream_.where(), format_size(max_trace_name_bytes) + " for a name");
    }
    importer_.add(*event);
  }

  ByteSource source_;
  JsonStream stream_;
  ChromeEventParser parser_;
  ChromeImporter importer_;
  std::int64_t events_ = 0;
  bool cut_ = false;
};

}  // namespace

Trace read_trace(const std::string& path, const ReadProgress& progress) {
  return Reader(path, progress).read();
}

}  // namespace spillcast
