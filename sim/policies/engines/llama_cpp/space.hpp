#pragma once

#include "sim/machine/ggml/build.hpp"
#include "sim/policies/engines/engine.hpp"

namespace spillcast::llama_cpp {

const EnginePlanning* planning(ggml::Fork fork);

}  // namespace spillcast::llama_cpp
