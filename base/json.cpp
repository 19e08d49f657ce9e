#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/as_saved.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

using Json = nlohmann::json;

/// A value takes a hundred bytes, and can be written in two.
constexpr std::size_t most_values = std::size_t{1} << 22;

/// Receives the parser's events, so that nesting is refused before it is built.
class ValueBuilder {
 public:
  ValueBuilder(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {}

  bool parse() {
    return Json::sax_parse(text_, this, Json::input_format_t::json, /*strict=*/true,
                           /*ignore_comments=*/true);
  }
  Value take() { return std::move(root_); }
  /// Why `parse` failed.
  Error error() const {
    return bad_input(fmt::format("{}, line {}", source_, bad_line_), "not valid JSON: " + cause_,
                     fix_for_pasted(text_, "Mend that line, or fetch the file again if it was cut short."));
  }

  bool null() { return add({}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(std::int64_t number) { return add(number); }
  bool number_unsigned(std::uint64_t number) {
    constexpr std::uint64_t largest = std::numeric_limits<std::int64_t>::max();
    return number > largest ? add(static_cast<double>(number)) : add(number);
  }
  bool number_float(double number, const std::string& /*text*/) { return add(number); }
  bool string(std::string& text) { return add(std::move(text)); }
  bool binary(Json::binary_t& /*bytes*/) { return add({}); }
  bool start_object(std::size_t /*size*/) { return open(Value::object()); }
  bool start_array(std::size_t /*size*/) { return open(Value::list()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    open_.back().key = std::move(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view before = text_.substr(0, position == 0 ? 0 : position - 1);
    std::string_view cause = error.what();
    if (const auto dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    bad_line_ = 1 + std::ranges::count(before, '\n');
    cause_ = printable(cause.substr(0, 160));
    return false;
  }

 private:
  struct Container {
    Value value;
    std::string key;
  };

  bool add(Value value) {
    if (++values_ > most_values) {
      throw bad_input(source_, fmt::format("more values than the limit of {}", format_number(most_values)),
                      "Check that this is the file you meant.");
    }
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Container& top = open_.back(); top.value.kind() == Value::Kind::object) {
      top.value.append(std::move(top.key), std::move(value));
    } else {
      top.value.push(std::move(value));
    }
    return true;
  }

  bool open(Value container) {
    if (open_.size() == max_nesting) {
      throw bad_input(source_, fmt::format("nested deeper than the limit of {} levels", max_nesting),
                      "Check that this is the file you meant.");
    }
    open_.push_back({std::move(container), {}});
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back().value);
    open_.pop_back();
    return add(std::move(finished));
  }

  std::string_view text_;
  std::string source_;
  std::vector<Container> open_;
  Value root_;
  std::size_t values_ = 0;
  std::ptrdiff_t bad_line_ = 0;
  std::string cause_;
};

void write_value(const Value& value, int level, int indented_levels, std::string& out);

void write_container(const Value& value, int level, int indented_levels, std::string& out) {
  const bool object = value.kind() == Value::Kind::object;
  const bool numbers = !object && std::ranges::all_of(value.items(), &Value::is_number);
  const bool indented = level < indented_levels && !value.items().empty() && !numbers;
  const auto start_line = [&](int depth) { out.append("\n").append(2 * depth, ' '); };
  out += object ? '{' : '[';
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    if (index > 0) out += indented ? "," : ", ";
    if (indented) start_line(level + 1);
    if (object) out += json_string(value.keys()[index]) + ": ";
    write_value(value.items()[index], level + 1, indented_levels, out);
  }
  if (indented) start_line(level);
  out += object ? '}' : ']';
}

void write_value(const Value& value, int level, int indented_levels, std::string& out) {
  switch (value.kind()) {
    case Value::Kind::null: out += "null"; break;
    case Value::Kind::boolean: out += value.flag() ? "true" : "false"; break;
    case Value::Kind::integer: out += std::to_string(value.integer()); break;
    case Value::Kind::real: out += Json(value.number()).dump(); break;
    case Value::Kind::text: out += json_string(value.text()); break;
    case Value::Kind::list:
    case Value::Kind::object: write_container(value, level, indented_levels, out); break;
  }
}

}  // namespace

Value parse_json(std::string_view text, const std::string& source) {
  if (ValueBuilder builder(text, source); builder.parse()) return builder.take();
  const std::string strict = strict_json(text);
  ValueBuilder builder(strict, source);
  if (!builder.parse()) throw builder.error();
  return builder.take();
}

std::string to_json(const Value& value, int indented_levels) {
  std::string out;
  write_value(value, 0, indented_levels, out);
  return out;
}

std::string json_string(std::string_view text) {
  const auto plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
  };
  if (std::ranges::all_of(text, plain)) return '"' + std::string(text) + '"';
  std::string quoted = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  // TOML is written with these strings too, and takes no bare DEL.
  for (std::size_t at = 0; (at = quoted.find('\x7f', at)) != std::string::npos;)
    quoted.replace(at, 1, "\\u007f");
  return quoted;
}

}  // namespace spillcast
