#pragma once

#include "base/value.hpp"
#include "traces/comparison.hpp"

namespace spillcast {

/// For other answers that hold a comparison.
Value to_value(const Comparison& comparison);

}  // namespace spillcast
