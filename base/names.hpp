#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {

// An enum is spelled in files by `constexpr auto names_of(Enum)`, declared beside it: an array of
// string views in the order of its values.

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

template <class... Text>
constexpr auto name_list(Text... names) {
  return std::array<std::string_view, sizeof...(Text)>{names...};
}

// The rest is not installed.

/// Ignores letter case. Throws bad input that names `where` and lists the choices.
template <class Enum>
Enum parse_name(std::string_view text, const std::string& where) {
  constexpr auto names = names_of(Enum{});
  const std::string wanted = lower_case(trim(text));
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (names[index] == wanted) return static_cast<Enum>(index);
  }
  const std::vector<std::string> choices(names.begin(), names.end());
  throw bad_input(where, "unknown value " + in_quotes(text), "Use one of: " + join(choices, ", ") + ".");
}

}  // namespace spillcast
