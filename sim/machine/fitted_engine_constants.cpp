// Written by scripts/fit_engines.py. A constant that is not listed keeps its prior.

#include "sim/machine/engine_constants.hpp"

namespace spillcast {

EngineConstants fitted_engine_constants() {
  EngineConstants fitted;
  return fitted;
}

}  // namespace spillcast
