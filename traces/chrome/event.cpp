#include "traces/chrome/event.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "traces/chrome/json_stream.hpp"
#include "traces/chrome/microseconds.hpp"
#include "traces/utf8.hpp"

namespace spillcast {
namespace {

namespace ondemand = simdjson::ondemand;
static_assert(JsonStream::padding >= simdjson::SIMDJSON_PADDING);

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  if (text.empty()) return std::nullopt;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || stop != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

void set_field(ChromeEvent& event, std::string_view key, std::string_view text) {
  if (key == "ph") {
    event.phase = text.empty() ? '\0' : text[0];
  } else if (key == "name") {
    event.name = text;
  } else if (key == "cat") {
    event.category = text;
  } else if (key == "pid") {
    event.process = text;
  } else if (key == "tid") {
    event.thread = text;
  } else if (key == "ts") {
    event.time = parse_microseconds(text);
  } else if (key == "dur") {
    event.duration = parse_microseconds(text);
  } else if (key == "id") {
    event.id = text;
  } else if (key == "ref") {
    event.reference = text;
  } else if (key == "bp") {
    event.binds_to_enclosing = text == "e";
  } else if (key == "bind_id") {
    event.bind_id = text;
  } else if (key == "flow_in") {
    event.flow_in = text == "true";
  } else if (key == "flow_out") {
    event.flow_out = text == "true";
  }
}

/// Reads the events of one text. Most have no backslash at all, and their strings are viewed where they lie.
class EventReader {
 public:
  EventReader(ChromeEvent& event, std::string_view json)
      : event_(event), has_escapes_(json.find('\\') != std::string_view::npos) {}

  void read(ondemand::value value) const {
    event_.arguments.clear();
    event_ = {.arguments = std::move(event_.arguments)};
    for_each_member(value, [&](std::string_view key, ondemand::value& member) { read_member(key, member); });
  }

 private:
  /// A string's content, or a number or word as written. Empty for a list or an object.
  [[gnu::always_inline]] std::string_view text_of(ondemand::value& value) const {
    std::string_view token = value.raw_json_token();
    if (token.starts_with('{') || token.starts_with('[')) return {};
    while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
    if (!token.starts_with('"')) return token;
    if (has_escapes_ && token.find('\\') != std::string_view::npos) return value.get_string();
    return {token.data() + 1, token.size() - 2};
  }

  [[gnu::always_inline]] std::string_view key_of(ondemand::field& field) const {
    const char* const start = field.key().raw();
    // Only a colon and blanks lie between a key's closing quote and its value.
    const char* end = field.value().raw_json_token().data() - 2;
    while (*end != '"') --end;
    const std::string_view key(start, end);
    if (has_escapes_ && key.find('\\') != std::string_view::npos) return field.unescaped_key();
    return key;
  }

  template <class Visit>
  void for_each_member(ondemand::value& value, Visit visit) const {
    if (!value.raw_json_token().starts_with('{')) return;
    for (ondemand::field field : value.get_object()) {
      const std::string_view key = key_of(field);
      visit(key, field.value());
    }
  }

  void read_member(std::string_view key, ondemand::value& value) const {
    if (key == "args") {
      for_each_member(value, [&](std::string_view name, ondemand::value& argument) {
        if (const std::string_view text = text_of(argument); !text.empty())
          event_.arguments.push_back({name, text});
      });
    } else if (key == "id2") {
      for_each_member(value, [&](std::string_view scope, ondemand::value& id) {
        event_.local_id = scope == "local";
        event_.id = text_of(id);
      });
    } else {
      set_field(event_, key, text_of(value));
    }
  }

  ChromeEvent& event_;
  bool has_escapes_;
};

/// The length of the escape that `text` starts with, or 0 if its backslash is just that, as in C:\Users.
std::size_t escape_length(std::string_view text) {
  if (text.size() >= 2 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos) return 2;
  const bool unicode =
      text.size() >= 6 && text[1] == 'u' &&
      text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return unicode ? 6 : 0;
}

/// Escapes raw control characters and stray backslashes in strings, and replaces invalid UTF-8.
std::string mend_strings(std::string_view broken) {
  const std::string valid = valid_utf8(broken);
  std::string_view json = valid;
  std::string out;
  bool in_text = false;
  while (!json.empty()) {
    const auto lead = static_cast<unsigned char>(json[0]);
    const std::size_t length = lead == '\\' ? escape_length(json) : 1;
    std::size_t taken = 1;
    if (length == 0) {
      out += "\\\\";
    } else if (lead < ' ' && in_text) {
      out += fmt::format("\\u{:04x}", lead);
    } else {
      out += json.substr(0, taken = length);
    }
    if (lead == '"') in_text = !in_text;
    json.remove_prefix(taken);
  }
  return out;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  return parse_number<double>(text);
}

std::optional<std::int64_t> parse_whole(std::string_view text) {
  return parse_number<std::int64_t>(text);
}

Bytes parse_bytes(std::string_view text) {
  return std::clamp<Bytes>(parse_whole(text).value_or(0), 0, max_bytes);
}

struct ChromeEventParser::State {
  ondemand::parser parser;
  ChromeEvent event;
  /// A mended event or a run, with padding.
  std::string copy;

  bool parse(std::string_view json) {
    try {
      ondemand::document document = parser.iterate(json, json.size() + JsonStream::padding);
      EventReader(event, json).read(document.get_value());
      event.json = json;
      return true;
    } catch (const simdjson::simdjson_error&) {
      return false;
    }
  }
};

ChromeEventParser::ChromeEventParser() : state_(std::make_unique<State>()) {}
ChromeEventParser::~ChromeEventParser() = default;

const ChromeEvent* ChromeEventParser::parse(std::string_view json) {
  if (!json.starts_with('{')) return nullptr;
  if (state_->parse(json)) return &state_->event;
  state_->copy = mend_strings(json);
  const std::size_t size = state_->copy.size();
  state_->copy.append(JsonStream::padding, ' ');
  if (!state_->parse({state_->copy.data(), size})) return nullptr;
  state_->event.mended = true;
  return &state_->event;
}

std::size_t ChromeEventParser::parse_run(std::string_view json,
                                         const std::function<void(const ChromeEvent&)>& visit) {
  std::string& list = state_->copy;
  list.assign("[").append(json).append("]").append(JsonStream::padding, ' ');
  const char* const first = list.data() + 1;
  const char* taken = first;
  const EventReader reader(state_->event, json);
  try {
    ondemand::document document = state_->parser.iterate(list.data(), json.size() + 2, list.size());
    for (ondemand::value value : document.get_array()) {
      const char* const start = value.raw_json_token().data();
      if (*start != '{') break;
      reader.read(value);
      const char* end = nullptr;
      if (document.current_location().get(end) != simdjson::SUCCESS) break;
      ChromeEvent& event = state_->event;
      event.json = {start, end};
      if (!JsonStream::is_shallow(event.json)) break;
      visit(event);
      taken = end;
    }
  } catch (const simdjson::simdjson_error&) {
    // The caller takes the rest an event at a time.
  }
  return taken - first;
}

}  // namespace spillcast
