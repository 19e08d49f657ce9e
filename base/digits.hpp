#pragma once

namespace spillcast {

/// Unlike `std::isdigit`, it takes any `char`.
constexpr bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

}  // namespace spillcast
