#pragma once

#include <span>

#include "executor/cuda/cupti/activities.hpp"
#include "executor/cuda/cupti/library.hpp"

namespace spillcast::cupti {

/// The first pass: the records in the valid part of one buffer, each on its own. `join` makes the second.
Activities decode(const Library& library, std::span<std::uint8_t> buffer);

}  // namespace spillcast::cupti
