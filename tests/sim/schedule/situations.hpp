#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// From settings parted by spaces: "model.name=gpt2 job.batch=2".
Situation situation_from(std::string_view settings);

/// Settings for a small job with a seeded choice of model, machine and every key of the plan.
std::string random_settings(std::uint32_t seed);

}  // namespace spillcast
