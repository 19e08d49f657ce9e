#pragma once

#include "sim/policies/training/training_step.hpp"

namespace spillcast {

/// Choices that a plan leaves open where memory is short, and that only a simulation can rank.
struct Leaning {
  /// The optimizer's states leave before any activation does.
  bool optimizer_yields = false;
  /// The share of the passes' room that is left to copies in flight.
  double headroom = 0;
};

struct SettledStep {
  /// Where nothing fits, the one that comes nearest.
  Schedule schedule;
  /// Something left the fastest tier that the plan had not sent away.
  bool overflowed = false;
  /// What the homes leave the passes in the fastest tier.
  Bytes room = 0;
};

/// What a crowded room can hold, since tensors do not pack without gaps.
constexpr Bytes packable(Bytes room) {
  return room - room / 32;
}

/// Places a step as its plan says. Roles without shares fill the fastest tier, and the rest of them spills.
SettledStep settle_step(const TrainingStep& step, const Machine& machine, const Job& job, const Plan& plan,
                        const Leaning& leaning);

}  // namespace spillcast
