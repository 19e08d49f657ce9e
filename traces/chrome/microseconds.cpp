#include "traces/chrome/microseconds.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "base/digits.hpp"

namespace spillcast {
namespace {

std::optional<Nanoseconds> parse_with_exponent(std::string_view text) {
  long double microseconds = 0;
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), microseconds);
  if (error != std::errc{} || stop != text.end() || !(std::abs(microseconds) * 1000 <= max_trace_time)) {
    return std::nullopt;
  }
  return std::llround(microseconds * 1000);
}

}  // namespace

void append_microseconds(std::string& out, Nanoseconds time) {
  if (time < 0) out += '-';
  time = std::abs(time);
  std::array<char, 24> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + 20, time / 1000).ptr;
  if (time % 1000 != 0) {
    *end++ = '.';
    for (const int unit : {100, 10, 1}) *end++ = static_cast<char>('0' + time / unit % 10);
  }
  out.append(digits.data(), end - digits.data());
}

std::optional<Nanoseconds> parse_microseconds(std::string_view text) {
  const bool negative = text.starts_with('-');
  const char* const digits = text.begin() + (negative ? 1 : 0);
  const char* at = digits;
  Nanoseconds time = 0;
  for (; at != text.end() && is_digit(*at); ++at) {
    time = 10 * time + (*at - '0');
    if (time > max_trace_time / 1000) return parse_with_exponent(text);
  }
  if (at == digits) return std::nullopt;
  time *= 1000;
  if (at != text.end() && *at == '.') {
    ++at;
    for (int unit = 100; unit > 0 && at != text.end() && is_digit(*at); unit /= 10)
      time += unit * (*at++ - '0');
    if (at != text.end() && is_digit(*at) && *at >= '5') ++time;
    while (at != text.end() && is_digit(*at)) ++at;
  }
  if (at != text.end() || time > max_trace_time) return parse_with_exponent(text);
  return negative ? -time : time;
}

}  // namespace spillcast
