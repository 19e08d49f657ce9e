#include "traces/step_id.hpp"

#include <fmt/format.h>

#include <charconv>

namespace spillcast {
namespace {

/// Takes a number and the slash after it off the front of `text`.
bool take_number(std::string_view& text, std::int32_t& number) {
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || stop == text.end() || *stop != '/') return false;
  text = {stop + 1, text.end()};
  return true;
}

}  // namespace

std::string format_step(const TraceStep& step) {
  return fmt::format("{}/{}/{}/{}/{}", step.phase, step.iteration, step.layer, step.operation, step.slice);
}

std::optional<TraceStep> parse_step(std::string_view text) {
  const std::size_t first_slash = text.find('/');
  if (first_slash == 0 || first_slash == std::string_view::npos) return std::nullopt;
  TraceStep step{.phase = text.substr(0, first_slash)};
  text.remove_prefix(first_slash + 1);
  if (!take_number(text, step.iteration) || !take_number(text, step.layer)) return std::nullopt;
  const std::size_t last_slash = text.rfind('/');
  if (last_slash == std::string_view::npos) return std::nullopt;
  step.operation = text.substr(0, last_slash);
  const auto [stop, error] = std::from_chars(text.begin() + last_slash + 1, text.end(), step.slice);
  if (error != std::errc{} || stop != text.end()) return std::nullopt;
  return step;
}

}  // namespace spillcast
