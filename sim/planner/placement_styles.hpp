#pragma once

#include "sim/planner/plan_bound.hpp"
#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// What the plans of one kind share: who computes, and the kind of RAM.
struct Style {
  /// Unique within a space.
  std::string name;
  Plan plan;
  PlanBound::Sides sides;
  /// No weight lies on the GPU.
  bool off_gpu = false;
  /// No earlier style gives its plans when nothing spills.
  bool needed = false;
  /// As in `Kind`.
  bool offered = false;
};

/// Those that the machine can run and the kept keys allow, the plainest first. `base` holds the kept keys.
/// `pageable`, `swap` and `registered` are never faster than `pinned`, `mmap` or the disk tier, so they
/// appear only when kept.
std::vector<Style> placement_styles(const Situation& base, const Aims& aims);

}  // namespace spillcast::planner
