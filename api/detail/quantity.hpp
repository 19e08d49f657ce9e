#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spillcast {

/// A value that ends in a number, with or without a unit: "64", "24 GiB", "DDR5-5600", "-ngl 20".
struct Quantity {
  std::string prefix;
  double number = 0;
  /// With the space before it, if it was typed with one.
  std::string unit;

  /// In bytes, bytes per second or hertz, as `key` reads the unit. Empty for an unknown unit.
  std::optional<double> amount(std::string_view key) const;
};

std::optional<Quantity> quantity_of(std::string_view text);

}  // namespace spillcast
