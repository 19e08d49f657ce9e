#include "api/measurement.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

constexpr const char* flag = "--measured";
constexpr const char* example = "Write it as --measured decode_tokens_per_s=12.3.";

double parse_figure(const std::string& key, std::string_view text) {
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const std::string unit = lower_case(trim(text.substr(end - text.data())));
  if (unit.empty()) return number;
  if (key.ends_with("_bytes")) return static_cast<double>(parse_size(text, flag));
  if (!key.ends_with("_per_s")) return parse_duration(text, flag);
  if (unit == "t/s" || unit == "tok/s" || unit == "tokens/s" || unit == "samples/s") return number;
  throw bad_input(flag, in_quotes(text) + " is not a number", example);
}

}  // namespace

UserFigure parse_measurement(const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos)
    throw bad_input(flag, in_quotes(assignment) + " is not FIGURE=VALUE", example);
  const std::string key = lower_case(trim(std::string_view(assignment).substr(0, equals)));
  const double value = parse_figure(key, trim(std::string_view(assignment).substr(equals + 1)));
  if (value > 1e-12 && value < 1e18) return {key, value};
  throw bad_input(flag, in_quotes(assignment) + " gives no figure above 0", example);
}

std::string figure_text(const std::string& key, double value) {
  if (key.ends_with("_bytes")) return format_size(static_cast<Bytes>(value));
  if (!key.ends_with("_per_s")) return format_duration(value);
  return format_number(value) + (key.starts_with("samples") ? " samples/s" : " tokens/s");
}

}  // namespace spillcast
