#include "sim/policies/settler.hpp"

#include <algorithm>

namespace spillcast {
namespace {

bool pages(Role role, const PlanRequest& request) {
  return pages_to_disk(backing_of(role, request.plan.host_memory, request.machine));
}

PlacementRules placement_rules(const PlanRequest& request, Layers layers) {
  const Execution& execution = request.execution;
  const bool cpu_computes = request.cpu_prefill || request.cpu_decode;
  return {request.plan,
          first_tier(request.machine),
          cpu_computes ? Arrangement::last_layers : Arrangement::spread,
          pages(Role::weight, request),
          pages(Role::kv, request),
          false,
          layers,
          execution.rank_weights == RankWeights::own ? execution.ranks : 1,
          execution.ranks};
}

bool streams_to_gpu(const PlanRequest& request, const Workload& work) {
  return request.plan.host_memory != HostMemory::zero_copy &&
         !std::ranges::all_of(work.loops, [&](const Loop& loop) { return request.cpu_takes_spilled(loop); });
}

}  // namespace

Settler::Settler(const PlanRequest& request, const Workload& work, const Stage& stage)
    : plan_(request.plan),
      first_(first_tier(request.machine)),
      ranks_(request.execution.ranks),
      usable_(stage.usable),
      placer_(*request.graph, work, placement_rules(request, stage.layers)),
      working_(*request.graph, work, first_, streams_to_gpu(request, work), stage.layers) {
  placer_.place(left_by_shares_);
  for (const Tier tier : memory_tiers) left_by_shares_[tier] += usable_[tier];
}

Settlement Settler::settle(std::int64_t depth, const ByTier<Bytes>& unforeseen) const {
  ByTier<Bytes> fixed = unforeseen;
  fixed[first_] += working_.scratch();
  ByTier<Bytes> reserve = fixed;
  while (true) {
    ByTier<Bytes> room = usable_;
    for (const Tier tier : memory_tiers) room[tier] -= reserve[tier];
    Settlement result{placer_.place(room)};
    const WorkingMemory::Need need = working_.need(result.placement, depth);
    result.rings = need.wanted;
    result.fits = room[Tier::disk] >= 0;
    bool reserved_more = false;
    for (const Tier tier : memory_tiers) {
      Bytes& ring = result.rings.weights[tier];
      const std::int32_t copies = tier == Tier::ram ? ranks_ : 1;
      const Bytes others = fixed[tier] + copies * (result.rings.caches[tier] + result.rings.hidden[tier]);
      if (!plan_.prefetch)
        ring = affordable_ring(ring, need.weight_piece[tier], (left_by_shares_[tier] - others) / copies);
      result.rings_cut |= ring < need.wanted.weights[tier];
      const Bytes working = others + copies * ring;
      result.estimate[tier] = usable_[tier] - reserve[tier] - room[tier] + working;
      if (result.estimate[tier] <= usable_[tier]) continue;
      result.fits = false;
      reserved_more |= working > reserve[tier];
      reserve[tier] = std::max(reserve[tier], working);
    }
    if (!reserved_more) return result;
  }
}

// Two pieces are enough for copies to overlap compute. Past that, room that would otherwise hold weights
// for good is mostly left to them.
Bytes Settler::affordable_ring(Bytes wanted, Bytes piece, Bytes spare) const {
  const Bytes fair = plan_.weights ? spare : std::max(2 * piece, spare / 3);
  return std::min(wanted, std::max(piece, std::min(fair, spare)));
}

}  // namespace spillcast
