#include "traces/chrome/event.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <bit>
#include <charconv>
#include <cmath>

#include "traces/chrome/json_stream.hpp"
#include "traces/chrome/microseconds.hpp"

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

/// A string's content, or a number or word as written. Empty for a list or an object.
std::string_view text_of(ondemand::value value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('{') || token.starts_with('[')) return {};
  while (!token.empty() && token.back() <= ' ') token.remove_suffix(1);
  if (!token.starts_with('"')) return token;
  if (token.find('\\') != std::string_view::npos) return value.get_string();
  return token.substr(1, token.size() - 2);
}

/// Most keys have no escapes, and can be viewed where they lie.
std::string_view key_of(ondemand::field& field) {
  const char* const start = field.key().raw();
  const char* end = start;
  while (*end != '"' && *end != '\\') ++end;
  if (*end == '"') return {start, end};
  return field.unescaped_key();
}

template <class Visit>
void for_each_member(ondemand::value value, Visit visit) {
  if (!value.raw_json_token().starts_with('{')) return;
  for (ondemand::field field : value.get_object()) {
    const std::string_view key = key_of(field);
    visit(key, field.value());
  }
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

void read_member(ChromeEvent& event, std::string_view key, ondemand::value value) {
  if (key == "args") {
    for_each_member(value, [&](std::string_view name, ondemand::value argument) {
      if (const std::string_view text = text_of(argument); !text.empty())
        event.arguments.push_back({name, text});
    });
  } else if (key == "id2") {
    for_each_member(value, [&](std::string_view scope, ondemand::value id) {
      event.local_id = scope == "local";
      event.id = text_of(id);
    });
  } else {
    set_field(event, key, text_of(value));
  }
}

/// The length of the escape that `text` starts with, or 0 if its backslash is just that, as in C:\Users.
std::size_t escape_length(std::string_view text) {
  if (text.size() >= 2 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos) return 2;
  const bool unicode =
      text.size() >= 6 && text[1] == 'u' &&
      text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return unicode ? 6 : 0;
}

/// Escapes raw control characters and stray backslashes in strings, and replaces invalid UTF-8.
std::string mend_strings(std::string_view json) {
  std::string out;
  bool in_text = false;
  while (!json.empty()) {
    const auto lead = static_cast<unsigned char>(json[0]);
    const std::size_t length = lead == '\\' ? escape_length(json) : std::max(1, std::countl_one(lead));
    std::size_t taken = 1;
    if (length == 0) {
      out += "\\\\";
    } else if (lead < ' ' && in_text) {
      out += fmt::format("\\u{:04x}", lead);
    } else if (length > json.size() || !simdjson::validate_utf8(json.data(), length)) {
      out += "\xef\xbf\xbd";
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

std::string_view ChromeEvent::argument(std::string_view key) const {
  for (const Argument& candidate : arguments) {
    if (candidate.key == key) return candidate.text;
  }
  return {};
}

struct ChromeEventParser::State {
  ondemand::parser parser;
  ChromeEvent event;
  std::string mended;

  bool parse(std::string_view json) {
    event.arguments.clear();
    event = {.arguments = std::move(event.arguments), .json = json};
    try {
      ondemand::document document = parser.iterate(json, json.size() + JsonStream::padding);
      for_each_member(document.get_value(),
                      [&](std::string_view key, ondemand::value value) { read_member(event, key, value); });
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
  state_->mended = mend_strings(json);
  const std::size_t size = state_->mended.size();
  state_->mended.append(JsonStream::padding, ' ');
  if (!state_->parse({state_->mended.data(), size})) return nullptr;
  state_->event.mended = true;
  return &state_->event;
}

}  // namespace spillcast
