#include "cli/command.hpp"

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

}  // namespace spillcast
