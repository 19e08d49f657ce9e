#pragma once

#include <vector>

#include "sim/policies/placement.hpp"
#include "sim/policies/plan_policy.hpp"

namespace spillcast {

/// The part of a pipeline that one GPU runs, or one machine that has no GPU.
struct Stage {
  Layers layers;
  /// Its GPU's memory, and its share of its machine's RAM and disk.
  ByTier<Bytes> usable{};
};

/// Gives each stage a run of whole blocks, with weights in proportion to its GPU's memory.
std::vector<Stage> stages_of(const PlanRequest& request);

}  // namespace spillcast
