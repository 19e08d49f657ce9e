#pragma once

#include "api/prediction.hpp"
#include "base/value.hpp"

namespace spillcast {

/// The object of `to_json`, for the commands that nest it in theirs.
Value to_value(const Prediction& prediction);

/// An integer where the figure is a count.
Value figure_value(const std::string& key, double value);

}  // namespace spillcast
