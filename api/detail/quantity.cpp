#include "api/detail/quantity.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {

std::optional<double> Quantity::amount(std::string_view key) const {
  if (unit.empty()) return number;
  const std::string one = lower_case("1" + unit);
  try {
    if (one.ends_with("hz")) return number * parse_frequency(one, "");
    if (one.ends_with('s')) return number * parse_rate(one, "");
    const bool as_sold = key == "machine.ram" || key == "machine.gpu_memory";
    return number * static_cast<double>(as_sold ? parse_memory_size(one, "") : parse_size(one, ""));
  } catch (const Error&) {
    return {};
  }
}

std::optional<Quantity> quantity_of(std::string_view text) {
  text = trim(text);
  const std::size_t last = text.find_last_of("0123456789");
  if (last == std::string_view::npos) return {};
  const std::size_t first = text.find_last_not_of("0123456789.", last) + 1;
  Quantity quantity{.prefix = std::string(text.substr(0, first)), .unit = std::string(text.substr(last + 1))};
  const char* end = text.data() + last + 1;
  if (std::from_chars(text.data() + first, end, quantity.number).ptr != end) return {};
  if (lower_case(quantity.unit).find_first_not_of(" abcdefghijklmnopqrstuvwxyz/") != std::string::npos)
    return {};
  return quantity;
}

}  // namespace spillcast
