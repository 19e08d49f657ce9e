#pragma once

#include "api/prediction.hpp"
#include "base/value.hpp"

namespace spillcast {

/// The object of `to_json`, for the commands that nest it in theirs.
Value to_value(const Prediction& prediction);

}  // namespace spillcast
