#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/as_saved.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

/// Of those that headers and dotted keys make.
constexpr int most_tables = 40'000;

Error too_deep(const std::string& source, std::size_t line) {
  return bad_input(fmt::format("{}, line {}", source, line),
                   fmt::format("nested deeper than the limit of {} levels", max_nesting),
                   "Check that this is the file you meant.");
}

/// The length of the string or comment that `text` starts with, or else 1.
std::size_t toml_token_length(std::string_view text) {
  const char quote = text.front();
  if (quote == '#') return std::min(text.find('\n'), text.size());
  if (quote != '"' && quote != '\'') return 1;
  const bool tripled = text.starts_with(std::string(3, quote));
  const std::string_view mark = text.substr(0, tripled ? 3 : 1);
  std::size_t end = mark.size();
  while (end < text.size() && !text.substr(end).starts_with(mark))
    end += quote == '"' && text[end] == '\\' ? 2 : 1;
  // The text between triple quotes may itself end in quotes.
  return std::min(tripled ? text.find_first_not_of(quote, end) : end + 1, text.size());
}

/// toml++ recurses once for each part of a dotted key, and searches all earlier tables for each new one.
void check_shape(std::string_view text, const std::string& source) {
  std::size_t line = 1;
  int depth = 0;
  int dots = 0;
  int tables = 0;
  bool starts_line = true;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, toml_token_length(text));
    text.remove_prefix(token.size());
    const char letter = token.front();
    line += std::ranges::count(token, '\n');
    const bool is_header = letter == '[' && depth == 0 && starts_line;
    if (letter == '[' || letter == '{') ++depth;
    if (letter == ']' || letter == '}') --depth;
    if (letter == '.') ++dots;
    if (depth > max_nesting || dots > max_nesting) throw too_deep(source, line);
    // Each dot in a key or a header may make a table.
    if (is_header || letter == '=' || (letter == ']' && depth == 0)) tables += is_header ? 1 : dots;
    if (tables > most_tables) {
      throw bad_input(source, fmt::format("more tables than the limit of {}", format_number(most_tables)),
                      "Check that this is the file you meant.");
    }
    if (std::string_view("=,[]{}\n").find(letter) != std::string_view::npos) dots = 0;
    if (letter != ' ' && letter != '\t') starts_line = letter == '\n';
  }
}

Value convert(const toml::node& node, int level, const std::string& source) {
  if (level > max_nesting) throw too_deep(source, node.source().begin.line);
  Value value;
  if (const toml::table* table = node.as_table()) {
    value = Value::object();
    for (const auto& [key, item] : *table) value.append(std::string(key), convert(item, level + 1, source));
  } else if (const toml::array* array = node.as_array()) {
    value = Value::list();
    for (const toml::node& item : *array) value.push(convert(item, level + 1, source));
  } else if (node.is_string()) {
    value = node.as_string()->get();
  } else if (node.is_integer()) {
    value = node.as_integer()->get();
  } else if (node.is_floating_point()) {
    value = node.as_floating_point()->get();
  } else if (node.is_boolean()) {
    value = node.as_boolean()->get();
  } else {
    std::ostringstream date_or_time;
    date_or_time << toml::toml_formatter(node);
    value = date_or_time.str();
  }
  value.set_line(static_cast<int>(node.source().begin.line));
  return value;
}

}  // namespace

Value parse_toml(std::string_view text, const std::string& source) {
  check_shape(text, source);
  try {
    return convert(toml::parse(text), 0, source);
  } catch (const toml::parse_error& error) {
    throw bad_input(fmt::format("{}, line {}", source, error.source().begin.line),
                    "not valid TOML: " + printable(error.description()),
                    fix_for_pasted(text,
                                   "Mend that line. Names and values with units go in straight quotes: "
                                   "ram = \"64 GiB\"."));
  }
}

}  // namespace spillcast
