#pragma once

#include "sim/policies/engines/llama_cpp/flags.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast::llama_cpp {

// Each fills in from the flags what the scenario leaves open.

void prepare_model(Scenario& scenario, const Flags& flags);
void prepare_job(Scenario& scenario, const Flags& flags, const std::string& where);

}  // namespace spillcast::llama_cpp
