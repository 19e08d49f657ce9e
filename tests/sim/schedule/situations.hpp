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

/// To follow those: several GPUs or machines, and a seeded way to split the job.
std::string random_split(std::uint32_t seed, bool one_gpu);

}  // namespace spillcast
