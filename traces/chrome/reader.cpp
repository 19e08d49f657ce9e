#include <fmt/format.h>

#include "traces/chrome/importer.hpp"
#include "traces/chrome/json_stream.hpp"
#include "traces/chrome/kineto_properties.hpp"
#include "traces/limits.hpp"
#include "traces/readers.hpp"

namespace spillcast {
namespace {

constexpr const char* record_again = "Record it again, and let the profiler finish writing.";

/// Finds the list of events in a file, and hands each to the importer.
class Reader {
 public:
  explicit Reader(ByteSource& source) : source_(source), stream_(source), importer_(source.name()) {}

  TraceFile read() && {
    if (stream_.peek() == JsonStream::end_of_file)
      throw bad_input(source_.name(), "the file is empty", record_again);
    if (stream_.peek() == '[') {
      // The format lets a bare list stay open.
      if (!read_events()) importer_.count_repair("missing closing brackets added");
    } else if (stream_.take('{')) {
      read_object();
    } else {
      throw NotATrace(source_.name(), "it is not JSON");
    }
    if (stream_.peek() != JsonStream::end_of_file) importer_.count_repair("text after the trace ignored");
    Trace trace = std::move(importer_).finish();
    trace.info().truncated |= cut_;
    if (trace.span_count() == 0) {
      throw bad_input(source_.name(),
                      cut_ ? "the trace is cut before its first span" : "the trace has no spans",
                      record_again);
    }
    return properties_.applied_to(std::move(trace));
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
      if (stream_.peek() != '"') throw NotATrace(stream_.where(), "it is not JSON");
      const std::string key(stream_.value().value_or(""));
      stream_.take(':');
      if (key == R"("traceEvents")" && stream_.peek() == '[') {
        has_events = true;
        cut_ |= !read_events();
      } else if (KinetoProperties::reads(key)) {
        properties_.read(key, stream_.value().value_or(""));
      } else {
        stream_.skip_value();
      }
    }
    if (!has_events) {
      throw NotATrace(source_.name(), "it has no list of traceEvents");
    }
  }

  /// False if the file ends before the list does.
  bool read_events() {
    stream_.take('[');
    Bytes run_end = 0;
    while (!stream_.take(']')) {
      if (stream_.take(',')) continue;
      if (stream_.peek() == JsonStream::end_of_file) return false;
      // What a run left is taken an event at a time, so that no byte is tried more than twice.
      if (stream_.position() >= run_end) {
        const std::string_view run = stream_.likely_objects();
        run_end = stream_.position() + (run.empty() ? 64 * kib : std::ssize(run));
        stream_.pass(parser_.parse_run(run, [&](const ChromeEvent& event) { add(event); }));
      } else if (const std::optional<std::string_view> json = stream_.value()) {
        read_event(*json);
      } else {
        importer_.count_repair("events cut short dropped");
        cut_ = true;
      }
    }
    return true;
  }

  void read_event(std::string_view json) {
    if (const ChromeEvent* event = parser_.parse(json)) return add(*event);
    if (events_ == 0 && !json.starts_with('{'))
      throw NotATrace(stream_.where(), "its list does not hold events");
    count_event();
    importer_.count_repair("malformed events dropped");
  }

  void count_event() {
    if (++events_ > max_trace_events)
      throw past_trace_limit(stream_.where(), fmt::format("{} events", max_trace_events));
  }

  void add(const ChromeEvent& event) {
    count_event();
    if (event.json.starts_with("{}"))
      return;  // Many producers end the list with one, to avoid a trailing comma.
    if (std::max(event.name.size(), event.category.size()) > max_trace_name_bytes) {
      throw past_trace_limit(stream_.where(), format_size(max_trace_name_bytes) + " for a name");
    }
    importer_.add(event);
  }

  ByteSource& source_;
  JsonStream stream_;
  ChromeEventParser parser_;
  ChromeImporter importer_;
  KinetoProperties properties_;
  std::int64_t events_ = 0;
  bool cut_ = false;
};

}  // namespace

TraceFile read_chrome(ByteSource& source) {
  return Reader(source).read();
}

}  // namespace spillcast
