#pragma once

#include "sim/policies/engines/pytorch.hpp"

namespace spillcast::pytorch {

extern const EnginePlanning accelerate_planning;

}  // namespace spillcast::pytorch
