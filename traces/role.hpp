#pragma once

#include <cstdint>

#include "base/names.hpp"

namespace spillcast {

/// What data is for. Memory reports are split by it, and timelines are coloured by it.
enum class Role : std::uint8_t { weight, expert, kv, activation, gradient, optimizer, input, other };

constexpr auto names_of(Role /*tag*/) {
  return name_list("weights", "experts", "kv", "activations", "gradients", "optimizer", "input", "other");
}

}  // namespace spillcast
