#pragma once

#include "sim/planner/plan_bound.hpp"

namespace spillcast::planner {

/// A level says how much of a memory the weights get. The first few give them all but a ring of some size,
/// and the rest a plain share of the weights.
inline constexpr std::int64_t ring_levels = 7;
inline constexpr std::int64_t weight_levels = ring_levels + 20;

/// Gives `plan` shares for its weights and experts, at those levels of the GPU and of RAM. `held` is its
/// occupancy with no such shares. False where the levels ask for more than there is, or repeat others.
bool share_weights(Plan& plan, const PlanBound& bound, const Occupancy& held, const Batch& batch,
                   bool streams, const ByTier<std::int64_t>& levels);

/// Shares for caches that get at most `on_gpu` bytes there, and then at most `in_ram`.
Shares shares_within(double bytes, double on_gpu, double in_ram);

}  // namespace spillcast::planner
