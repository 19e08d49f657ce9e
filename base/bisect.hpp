#pragma once

#include <cstdint>

namespace spillcast {

/// The last number that passes, where `passing` does and the higher `failing` does not. Neither end is tried.
template <class Test>
std::int64_t last_passing(std::int64_t passing, std::int64_t failing, const Test& passes) {
  while (failing - passing > 1) {
    const std::int64_t middle = passing + (failing - passing) / 2;
    (passes(middle) ? passing : failing) = middle;
  }
  return passing;
}

}  // namespace spillcast
