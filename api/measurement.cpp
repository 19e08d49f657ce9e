#include "api/measurement.hpp"

#include <charconv>

#include "api/flags.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

constexpr const char* flag = "--measured";
constexpr const char* example = "Write it as --measured decode_tokens_per_s=12.3.";

double parse_figure(const std::string& key, std::string_view text) {
  if (key.ends_with("_per_s")) return parse_speed(text, flag);
  double number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr == end) return number;
  return key.ends_with("_bytes") ? static_cast<double>(parse_size(text, flag)) : parse_duration(text, flag);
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
