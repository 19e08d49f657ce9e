#include "base/units.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

struct Unit {
  std::string_view name;
  double scale;
};

struct Quantity {
  double number = 0;
  std::string unit;  // lower case, without spaces
};

Quantity split_quantity(std::string_view text, const std::string& where, const std::string& fix) {
  const std::string_view trimmed = trim(text);
  Quantity quantity;
  const auto [rest, error] = std::from_chars(trimmed.begin(), trimmed.end(), quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number)) {
    throw bad_input(where, fmt::format("{} does not start with a usable number", in_quotes(text)), fix);
  }
  if (quantity.number < 0) throw bad_input(where, fmt::format("{} is negative", in_quotes(text)), fix);
  constexpr std::size_t longest_unit = 64;
  quantity.unit = lower_case(trim({rest, trimmed.end()}).substr(0, longest_unit));
  if (quantity.unit.starts_with(',')) {
    throw bad_input(where, fmt::format("the comma in {} could mark decimals or thousands", in_quotes(text)),
                    "Use a point for decimals, and no mark for thousands.");
  }
  // Text pasted from a web page often has a no-break space before the unit.
  for (const std::string_view space : {" ", "\t", "\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = quantity.unit.find(space)) != std::string::npos;) {
      quantity.unit.erase(at, space.size());
    }
  }
  return quantity;
}

std::optional<double> prefix_scale(std::string_view prefix, double thousand) {
  if (prefix.empty()) return 1;
  const std::size_t power = std::string_view("kmgtp").find(prefix[0]);
  if (power == std::string_view::npos || (prefix.size() > 1 && prefix.substr(1) != "i")) return {};
  return std::pow(prefix.size() > 1 ? 1024 : thousand, static_cast<double>(power + 1));
}

/// Reads a number followed by an optional prefix (k, Mi, G...) and one of `units`.
double parse_quantity(std::string_view text, const std::string& where, std::span<const Unit> units,
                      double thousand, const std::string& fix) {
  const Quantity quantity = split_quantity(text, where, fix);
  if (quantity.unit.empty()) {
    if (quantity.number == 0) return 0;
    throw bad_input(where, fmt::format("{} has no unit", in_quotes(text)), fix);
  }
  const std::string_view written = quantity.unit;
  for (const Unit& unit : units) {
    if (!written.ends_with(unit.name)) continue;
    const std::string_view prefix = written.substr(0, written.size() - unit.name.size());
    if (thousand == 0 && !prefix.empty()) continue;
    if (const auto scale = prefix_scale(prefix, thousand)) {
      const double value = quantity.number * *scale * unit.scale;
      if (value > static_cast<double>(max_bytes)) {
        throw bad_input(where, fmt::format("{} is too large", in_quotes(text)), fix);
      }
      return value;
    }
  }
  throw bad_input(where, fmt::format("{} has an unknown unit", in_quotes(text)), fix);
}

double parse_positive(std::string_view text, const std::string& where, std::span<const Unit> units,
                      const std::string& fix) {
  const double value = parse_quantity(text, where, units, 1000, fix);
  if (value < 1) throw bad_input(where, fmt::format("{} must be above zero", in_quotes(text)), fix);
  return value;
}

Bytes parse_bytes(std::string_view text, const std::string& where, double thousand) {
  static constexpr std::array<Unit, 3> units{{{"bytes", 1}, {"b", 1}, {"", 1}}};
  return std::llround(parse_quantity(text, where, units, thousand, "Write a size such as \"24 GiB\"."));
}

/// `units` go from small to large.
std::string format_in(double value, std::span<const Unit> units) {
  const Unit* chosen = &units.front();
  for (const Unit& unit : units) {
    if (std::abs(value) >= unit.scale) chosen = &unit;
  }
  return fmt::format("{} {}", format_number(value / chosen->scale), chosen->name);
}

Error too_large(std::int64_t a, char sign, std::int64_t b) {
  return bad_input("", fmt::format("a size of {} {} {} passes the limit of 64 PiB", a, sign, b),
                   "Check the batch, the token counts and the model's dimensions.");
}

}  // namespace

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum) || sum > max_bytes) throw too_large(a, '+', b);
  return sum;
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > max_bytes) throw too_large(a, 'x', b);
  return product;
}

Bytes parse_size(std::string_view text, const std::string& where) {
  return parse_bytes(text, where, 1000);
}

Bytes parse_memory_size(std::string_view text, const std::string& where) {
  return parse_bytes(text, where, 1024);
}

double parse_rate(std::string_view text, const std::string& where) {
  static constexpr std::array<Unit, 4> units{{{"bit/s", 0.125}, {"b/s", 1}, {"b/sec", 1}, {"bps", 0.125}}};
  const std::string fix = "Write a rate such as \"25 GB/s\".";
  // The one place where letter case carries meaning: "GBps" is bytes, and "Gb/s" is bits.
  const auto ends_with = [&](std::string_view unit) { return trim(text).ends_with(unit); };
  if (ends_with("Bps")) return parse_positive(text, where, std::array{Unit{"bps", 1}}, fix);
  if (ends_with("Mb/s") || ends_with("Gb/s") || ends_with("Tb/s"))
    return parse_positive(text, where, std::array{Unit{"b/s", 0.125}}, fix);
  return parse_positive(text, where, units, fix);
}

double parse_frequency(std::string_view text, const std::string& where) {
  static constexpr std::array<Unit, 1> units{{{"hz", 1}}};
  return parse_positive(text, where, units, "Write a clock such as \"4.5 GHz\".");
}

double parse_duration(std::string_view text, const std::string& where) {
  static constexpr std::array<Unit, 7> units{
      {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}}};
  return parse_quantity(text, where, units, 0, "Write a time such as \"5 us\".");
}

std::string format_number(double value) {
  const double size = std::abs(value);
  if (size == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  if (size < 1e-5) return fmt::format("{:.2e}", value);
  if (size < 999.5) {
    // The nudge makes 9.996 print as 10.0, not 10.00.
    const int decimals = 2 - static_cast<int>(std::floor(std::log10(size * 1.0005)));
    return fmt::format("{:.{}f}", value, std::max(decimals, 0));
  }
  std::string digits = fmt::format("{:.0f}", size);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, ",");
  return value < 0 ? "-" + digits : digits;
}

std::string format_size(Bytes bytes) {
  static constexpr std::array<Unit, 5> units{
      {{"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50}}};
  return std::abs(bytes) < kib ? fmt::format("{} B", bytes) : format_in(static_cast<double>(bytes), units);
}

std::string format_rate(double bytes_per_second) {
  static constexpr std::array<Unit, 5> units{
      {{"B/s", 1}, {"kB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}, {"TB/s", 1e12}}};
  return format_in(bytes_per_second, units);
}

std::string format_duration(double seconds) {
  static constexpr std::array<Unit, 4> brief{{{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}}};
  static constexpr std::array<Unit, 2> lengthy{{{"min", 60}, {"h", 3600}}};
  if (seconds == 0) return "0 s";
  return std::abs(seconds) < 120 ? format_in(seconds, brief) : format_in(seconds, lengthy);
}

}  // namespace spillcast
