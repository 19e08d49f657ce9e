#include "cli/command.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const Given& option : given) {
    if (option.name == name) found.push_back(option.value);
  }
  return found;
}

bool Arguments::has(std::string_view name) const {
  return !values(name).empty();
}

std::string Arguments::value(std::string_view name, const std::string& fallback) const {
  const std::vector<std::string> found = values(name);
  return found.empty() ? fallback : found.back();
}

std::string Arguments::path(const std::string& name) const {
  if (has(name) && value(name).empty()) throw bad_input(name, "the file name is empty", "Name a file.");
  return value(name);
}

std::optional<int> Arguments::count(const std::string& name, int least, int most) const {
  if (!has(name)) return {};
  const std::string text = value(name);
  int number = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc{} && rest == text.data() + text.size() && number >= least && number <= most)
    return number;
  throw bad_input(name, in_quotes(text) + " is not a whole number in range",
                  fmt::format("Give one from {} to {}.", least, most));
}

}  // namespace spillcast
