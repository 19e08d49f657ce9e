#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "traces/trace.hpp"

namespace spillcast {

/// One event of a Chrome trace. Producers disagree on which fields are strings and which are numbers, so
/// both are kept as text.
struct ChromeEvent {
  struct Argument {
    std::string_view key;
    std::string_view text;
  };

  char phase = 0;
  std::string_view name;
  std::string_view category;
  std::string_view process;
  std::string_view thread;
  std::string_view id;
  /// The id means something only within its process.
  bool local_id = false;
  std::optional<Nanoseconds> time;
  std::optional<Nanoseconds> duration;
  /// A flow ends at the span around it, and not at the next one.
  bool binds_to_enclosing = false;
  /// A span may be an end of the flow `bind_id` itself.
  std::string_view bind_id;
  bool flow_in = false;
  bool flow_out = false;
  /// Our own addition: the number of the span or counter that is meant.
  std::string_view reference;
  /// Lists and objects are left out.
  std::vector<Argument> arguments;
  /// The whole event, and whether its strings had to be mended to make it valid.
  std::string_view json;
  bool mended = false;

  /// Empty if absent.
  std::string_view argument(std::string_view key) const {
    for (const Argument& candidate : arguments) {
      if (candidate.key == key) return candidate.text;
    }
    return {};
  }
};

/// Empty unless all of `text` is a finite number.
std::optional<double> parse_real(std::string_view text);
std::optional<std::int64_t> parse_whole(std::string_view text);
/// 0 unless it is a size.
Bytes parse_bytes(std::string_view text);

class ChromeEventParser {
 public:
  ChromeEventParser();
  ~ChromeEventParser();

  /// `json` comes from a `JsonStream`, which pads it. Null if it is beyond repair. The event is good until
  /// the next call.
  const ChromeEvent* parse(std::string_view json);
  /// Visits events with commas between them, up to the first that is not in good order, and returns the bytes
  /// that they took. It is several times as fast as cutting them apart first.
  std::size_t parse_run(std::string_view json, const std::function<void(const ChromeEvent&)>& visit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spillcast
