#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace spillcast {

using Bytes = std::int64_t;

inline constexpr Bytes kib = Bytes{1} << 10;
inline constexpr Bytes mib = Bytes{1} << 20;
inline constexpr Bytes gib = Bytes{1} << 30;

// The rest is not installed.

/// The largest size accepted or computed anywhere, so that sums of sizes cannot overflow.
inline constexpr Bytes max_bytes = Bytes{1} << 56;

constexpr std::int64_t ceil_div(std::int64_t amount, std::int64_t unit) {
  return (amount + unit - 1) / unit;
}

constexpr std::int64_t round_up(std::int64_t amount, std::int64_t unit) {
  return ceil_div(amount, unit) * unit;
}

// For sizes and counts that users control. They throw bad input past `max_bytes`.
std::int64_t checked_sum(std::int64_t a, std::int64_t b);
std::int64_t checked_product(std::int64_t a, std::int64_t b);

// Each parser takes any letter case, with or without a space, and throws bad input that names `where`.

/// GB is 10^9 bytes and GiB is 2^30. Zero is allowed.
Bytes parse_size(std::string_view text, const std::string& where);
/// As `parse_size`, but GB means GiB, as memory is sold.
Bytes parse_memory_size(std::string_view text, const std::string& where);
/// Bytes per second, above zero: "25 GB/s", "14.4 GiB/s", "10 Gbit/s", "10 Gbps".
double parse_rate(std::string_view text, const std::string& where);
/// Hertz, above zero.
double parse_frequency(std::string_view text, const std::string& where);
/// Seconds, zero or more.
double parse_duration(std::string_view text, const std::string& where);

/// Three significant digits, or all the digits of a larger number: "0.0714", "14.0", "1,234".
std::string format_number(double value);
std::string format_size(Bytes bytes);              // "22.5 GiB"
std::string format_rate(double bytes_per_second);  // "25.0 GB/s"
std::string format_duration(double seconds);       // "14.0 s", "7.62 min"

}  // namespace spillcast
