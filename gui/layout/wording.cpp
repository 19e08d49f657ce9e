#include "gui/layout/wording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "traces/captions.hpp"

namespace spillcast::gui {
namespace {

std::string sign_of(double value) {
  if (value == 0) return "";
  return value < 0 ? "−" : "+";
}

}  // namespace

std::string format_time(Nanoseconds time) {
  if (time < 1000) return fmt::format("{} ns", time);
  std::string text = format_duration(to_seconds(time));
  return text.ends_with(" us") ? text.replace(text.size() - 2, 1, "µ") : text;
}

std::string format_time_change(Nanoseconds time) {
  return sign_of(static_cast<double>(time)) + format_time(std::abs(time));
}

std::string format_count(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (std::ptrdiff_t place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string format_share(double part, double whole) {
  const double percent = whole > 0 ? 100 * part / whole : 0;
  if (percent > 0 && percent < 0.05) return "<0.1%";
  return fmt::format("{:.{}f}%", percent, percent > 0 && percent < 9.95 ? 1 : 0);
}

std::string format_share_change(double part, double whole) {
  const std::string share = format_share(std::abs(part), whole);
  return share.starts_with('<') ? share : sign_of(part) + share;
}

std::string format_flops(double flops) {
  constexpr std::array prefixes{"", "k", "M", "G", "T", "P", "E"};
  std::size_t prefix = 0;
  for (; flops >= 1000 && prefix + 1 < prefixes.size(); ++prefix) flops /= 1000;
  return fmt::format("{} {}FLOP", format_number(flops), prefixes[prefix]);
}

std::string_view short_name(std::string_view name) {
  name.remove_prefix(name.find(' ') + 1);
  if (name.starts_with("blk.")) name.remove_prefix(name.find('.', 4) + 1);
  return name.substr(0, name.find(".weight"));
}

std::string format_reading(const Trace& trace, const Counter& counter, double value) {
  const bool is_own = trace.info().origin != TraceOrigin::foreign && !is_replay(trace.info());
  const bool holds_bytes = counter.capacity > 0 || is_own || counter.name.ends_with(" memory");
  if (holds_bytes && value >= 0 && value <= max_bytes) return format_size(static_cast<Bytes>(value));
  return fmt::format("{:.4g}", value);
}

}  // namespace spillcast::gui
