#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

Error too_deep(const std::string& source, std::size_t line) {
  return bad_input(fmt::format("{}, line {}", source, line),
                   fmt::format("nested deeper than the limit of {} levels", max_nesting),
                   "Check that this is the file you meant.");
}

/// toml++ bounds nested values but recurses once per part of a dotted key.
void refuse_long_dotted_keys(std::string_view text, const std::string& source) {
  std::size_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (trim(line).starts_with('#')) continue;
    if (std::ranges::count(line, '.') > 16 * max_nesting) throw too_deep(source, number);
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
  refuse_long_dotted_keys(text, source);
  try {
    return convert(toml::parse(text), 0, source);
  } catch (const toml::parse_error& error) {
    throw bad_input(fmt::format("{}, line {}", source, error.source().begin.line),
                    "not valid TOML: " + printable(error.description()),
                    "Mend that line. Names and values with units go in straight quotes: ram = \"64 GiB\".");
  }
}

}  // namespace spillcast
