#include "sim/planner/share_levels.hpp"

#include <algorithm>
#include <cmath>

namespace spillcast::planner {
namespace {

/// In pieces that must be present together. Two let a copy overlap a kernel.
constexpr std::array<double, ring_levels> ring_pieces{2, 1, 1.5, 3, 4, 6, 9};
/// Shares are printed, so they have four decimals.
constexpr double share_steps = 10'000;

/// What a tier has for the weights' homes beside rings of a comfortable size for everything else.
double home_room(const JobSizes& sizes, const Occupancy& held, const Batch& batch, Tier tier, bool first) {
  const auto slice = static_cast<double>(batch.slice_size);
  double room = held.weight_room[tier];
  if (first) room -= slice * scratch_gaps * sizes.scratch;
  if (held.caches.beyond(tier) > 0) room -= slice * sizes.largest_cache;
  if (held.hidden.beyond(tier) > 0) room -= slice * 2 * sizes.hidden;
  return room;
}

double ring_piece(const JobSizes& sizes, const Occupancy& held, const Batch& batch, Tier tier) {
  const double reach = std::min(1.0, sizes.expert_reach * static_cast<double>(batch.slice_size));
  const double piece = std::max(sizes.largest_piece, sizes.experts > 0 ? reach * sizes.largest_tensor : 0);
  // Tensors are whole, so some layer has more than the mean.
  return batch.slices() > 1 ? layer_beyond(sizes, held, batch, tier) + piece / 2 : piece;
}

}  // namespace

Shares shares_within(double bytes, double on_gpu, double in_ram) {
  const auto steps = [&](double part) {
    return part >= bytes ? share_steps : std::floor(std::max(0.0, part) / bytes * share_steps);
  };
  const double gpu = steps(on_gpu);
  const double fast = std::max(gpu, steps(std::max(0.0, on_gpu) + std::max(0.0, in_ram)));
  return {gpu / share_steps, (fast - gpu) / share_steps, (share_steps - fast) / share_steps};
}

bool share_weights(Plan& plan, const PlanBound& bound, const Occupancy& held, const Batch& batch,
                   bool streams, const ByTier<std::int64_t>& levels) {
  const JobSizes& sizes = bound.sizes();
  const Tier first = bound.room().first;
  ByTier<double> given{};
  double left = sizes.weights();
  for (const Tier tier : {Tier::gpu, Tier::ram}) {
    const std::int64_t level = levels[tier];
    const bool paged = tier == Tier::ram && bound.room().pages && pages_to_disk(plan.host_memory);
    const double room = tier < first ? 0 : paged ? left : home_room(sizes, held, batch, tier, tier == first);
    if (level >= ring_levels) {
      given[tier] =
          sizes.weights() * static_cast<double>(level - ring_levels) / (weight_levels - ring_levels);
      if (tier < first || given[tier] >= left || given[tier] > held.weight_room[tier] + sizes.largest_tensor)
        return false;
      // RAM that can hold all the rest should.
      if (tier != first && room >= left) return false;
    } else if (tier < first || room >= left) {
      if (level > 0) return false;
      given[tier] = tier < first ? 0 : left;
    } else {
      // With no ring, the higher levels only leave a little more room.
      const double pieces =
          tier == Tier::ram || streams ? ring_pieces[level] : (ring_pieces[level] - ring_pieces[0]) / 2;
      if (pieces < 0) return false;
      given[tier] = std::max(0.0, room - pieces * ring_piece(sizes, held, batch, tier));
    }
    left -= given[tier];
  }
  // A plain share of the GPU serves the experts too: where they are few and large, it may round luckily.
  if (levels[Tier::gpu] > ring_levels) {
    plan.weights = shares_within(sizes.weights(), given[Tier::gpu], left > 0 ? given[Tier::ram] : HUGE_VAL);
    return true;
  }
  // What every pass reads comes before the experts.
  const double dense = sizes.dense + sizes.tables;
  const double in_ram = left > 0 ? given[Tier::ram] : HUGE_VAL;
  plan.weights = shares_within(dense, given[Tier::gpu], in_ram);
  if (sizes.experts == 0) return true;
  const double gpu_left = given[Tier::gpu] - dense;
  plan.experts = shares_within(sizes.experts, gpu_left, in_ram + std::min(0.0, gpu_left));
  return true;
}

}  // namespace spillcast::planner
