#include "sim/policies/plan_policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/policies/working_memory.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

constexpr std::array memory_tiers{Tier::gpu, Tier::ram};

/// A placement, and rings that leave it room.
struct Settlement {
  Placement placement;
  Rings rings;
  /// Homes and working memory together.
  ByTier<Bytes> estimate{};
  bool fits = false;
  bool rings_cut = false;
};

bool pages(Role role, const PlanRequest& request) {
  return pages_to_disk(backing_of(role, request.plan.host_memory, request.machine));
}

PlacementRules placement_rules(const PlanRequest& request) {
  const bool cpu_computes = request.cpu_prefill || request.cpu_decode;
  return {request.plan, first_tier(request.machine),
          cpu_computes ? Arrangement::last_layers : Arrangement::spread, pages(Role::weight, request),
          pages(Role::kv, request)};
}

bool cpu_takes_spilled(const PlanRequest& request, const Loop& loop) {
  return loop.name == "decode" ? request.cpu_decode : request.cpu_prefill;
}

/// Homes and working memory compete for the same room, and each depends on the other.
class Settler {
 public:
  Settler(const PlanRequest& request, const Workload& work)
      : plan_(request.plan),
        first_(first_tier(request.machine)),
        usable_(usable_bytes(request.machine)),
        placer_(*request.graph, work, placement_rules(request)),
        working_(*request.graph, work, first_, streams_to_gpu(request, work)) {
    placer_.place(left_by_shares_);
    for (const Tier tier : memory_tiers) left_by_shares_[tier] += usable_[tier];
  }

  /// `unforeseen` is what a written schedule needed beyond the estimate.
  Settlement settle(std::int64_t depth, const ByTier<Bytes>& unforeseen) const {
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
        const Bytes others = fixed[tier] + result.rings.caches[tier] + result.rings.hidden[tier];
        if (!plan_.prefetch)
          ring = affordable_ring(ring, need.weight_piece[tier], left_by_shares_[tier] - others);
        result.rings_cut |= ring < need.wanted.weights[tier];
        const Bytes working = others + ring;
        result.estimate[tier] = usable_[tier] - reserve[tier] - room[tier] + working;
        if (result.estimate[tier] <= usable_[tier]) continue;
        result.fits = false;
        reserved_more |= working > reserve[tier];
        reserve[tier] = std::max(reserve[tier], working);
      }
      if (!reserved_more) return result;
    }
  }

 private:
  static bool streams_to_gpu(const PlanRequest& request, const Workload& work) {
    return request.plan.host_memory != HostMemory::zero_copy &&
           !std::ranges::all_of(work.loops,
                                [&](const Loop& loop) { return cpu_takes_spilled(request, loop); });
  }

  /// Two pieces are enough for copies to overlap compute. Past that, room that would otherwise hold weights
  /// for good is mostly left to them.
  Bytes affordable_ring(Bytes wanted, Bytes piece, Bytes spare) const {
    const Bytes fair = plan_.weights ? spare : std::max(2 * piece, spare / 3);
    return std::min(wanted, std::max(piece, std::min(fair, spare)));
  }

  const Plan& plan_;
  Tier first_;
  ByTier<Bytes> usable_;
  Placer placer_;
  WorkingMemory working_;
  ByTier<Bytes> left_by_shares_{};
};

Schedule write_schedule(const PlanRequest& request, const Workload& work, const Settlement& settled) {
  Schedule schedule{request.graph, work.batch, work.plain_attention};
  Layout layout(schedule, request.machine, work, settled.placement, request.plan.host_memory);
  for (const Loop& loop : work.loops) {
    write_pass(schedule, layout, settled.placement, loop,
               {.has_gpu = !request.machine.gpus.empty(),
                .first_tier = first_tier(request.machine),
                .cpu_takes_spilled = cpu_takes_spilled(request, loop),
                .cpu_attention = request.plan.attention_compute == ComputeSide::cpu,
                .on_demand = request.plan.prefetch == 0,
                .rings = settled.rings});
  }
  return schedule;
}

/// What the schedule holds in each tier, apart from pages that come and go.
ByTier<Bytes> held_bytes(const Schedule& schedule) {
  ByTier<Bytes> held{};
  for (const Buffer& buffer : schedule.buffers) {
    Bytes& total = held[schedule.memories[buffer.memory].tier];
    if (!pages_to_disk(buffer.backing)) total = checked_sum(total, buffer.bytes);
  }
  return held;
}

void check_step_count(const Graph& graph, const Batch& batch) {
  // An operation is seldom served by more than three copies.
  const std::int64_t most_slices = max_steps / (4 * std::ssize(graph.operations));
  if (ceil_div(batch.sequences, batch.slice_size) <= most_slices) return;
  throw bad_input("plan.slice",
                  fmt::format("{} sequences in slices of {} pass the limit of {} steps a pass",
                              batch.sequences, batch.slice_size, max_steps),
                  fmt::format("Use slices of at least {}.",
                              ceil_div(batch.sequences, std::max<std::int64_t>(most_slices, 1))));
}

}  // namespace

PlannedSchedule schedule_plan(const PlanRequest& request) {
  const Workload work = workload_of(request.job, request.plan.slice);
  check_step_count(*request.graph, work.batch);
  const Settler settler(request, work);
  const ByTier<Bytes> usable = usable_bytes(request.machine);
  const std::int64_t wanted_depth = request.plan.prefetch.value_or(1);
  const std::int64_t least_depth = request.plan.prefetch.value_or(0);
  ByTier<Bytes> last_resort{};
  for (std::int64_t depth = wanted_depth; depth >= least_depth; --depth) {
    ByTier<Bytes> unforeseen{};
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Settlement settled = settler.settle(depth, unforeseen);
      if (!settled.fits && depth > least_depth) break;
      Schedule schedule = write_schedule(request, work, settled);
      if (fits(schedule)) return {std::move(schedule), settled.rings_cut || depth < wanted_depth};
      const ByTier<Bytes> held = held_bytes(schedule);
      const auto holds = [&](Tier tier) { return held[tier] <= usable[tier]; };
      // Only the disk is short, and spilling more would hide by how little.
      if (std::ranges::all_of(memory_tiers, holds) && depth == least_depth) return {std::move(schedule)};
      for (const Tier tier : memory_tiers) {
        if (holds(tier)) continue;
        unforeseen[tier] += held[tier] - settled.estimate[tier];
        last_resort[tier] = usable[tier];
      }
      const auto hopeless = [&](Tier tier) { return settled.estimate[tier] > usable[tier]; };
      if (std::ranges::any_of(memory_tiers, hopeless)) break;
    }
  }
  // Everything that may leave the memories that are short does.
  return {write_schedule(request, work, settler.settle(least_depth, last_resort)),
          least_depth < wanted_depth};
}

std::int64_t longest_context(const PlanRequest& request, const Schedule& schedule, std::int64_t limit) {
  Workload work = workload_of(request.job, request.plan.slice);
  const std::int64_t depth = request.plan.prefetch.value_or(0);
  // The last token written is never read back, so it takes no room.
  const std::int64_t present = work.positions + 1;
  const auto settle_for = [&](std::int64_t length, const ByTier<Bytes>& unforeseen) {
    work.positions = length - 1;
    return Settler(request, work).settle(depth, unforeseen);
  };
  // The estimate's error shows only where the schedule has the rings that it assumes: none.
  ByTier<Bytes> unforeseen{};
  const auto is_window = [](const Buffer& buffer) { return buffer.use == BufferUse::window; };
  if (std::ranges::none_of(schedule.buffers, is_window)) {
    const Settlement now = settle_for(present, {});
    for (const Tier tier : memory_tiers) unforeseen[tier] = held_bytes(schedule)[tier] - now.estimate[tier];
  }
  if (settle_for(std::max<std::int64_t>(limit, 2), unforeseen).fits) return limit;
  std::int64_t fitting = fits(schedule) ? std::min(present, limit) : 1;
  for (std::int64_t failing = limit; failing - fitting > 1;) {
    const std::int64_t middle = fitting + (failing - fitting) / 2;
    (settle_for(middle, unforeseen).fits ? fitting : failing) = middle;
  }
  return fitting > 1 ? fitting : 0;
}

}  // namespace spillcast
