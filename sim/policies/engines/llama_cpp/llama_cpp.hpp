#pragma once

#include "sim/policies/engines/engine.hpp"

namespace spillcast {

Engine llama_cpp_engine();
Engine ik_llama_cpp_engine();

}  // namespace spillcast
