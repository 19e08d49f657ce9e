#include "sim/policies/training/settle_step.hpp"

#include <algorithm>

#include "sim/policies/training/step_writer.hpp"
#include "sim/policies/training/training_placement.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

/// Homes and the passes compete for the same room, and each depends on the other.
class Settler {
 public:
  Settler(const TrainingStep& step, const Machine& machine, const Job& job, const Plan& plan,
          const Leaning& leaning)
      : step_(step),
        machine_(machine),
        plan_(plan),
        leaning_(leaning),
        first_(first_tier(machine)),
        usable_(usable_bytes(machine)),
        updates_(update_start(step.graph())) {
    // The executor reads a data set from its file, whatever its size.
    if (job.dataset_tier == Tier::disk || !machine.device) dataset_ = job.dataset_size.value_or(0);
    if (job.dataset_tier == Tier::ram) usable_[Tier::ram] -= dataset_;
  }

  SettledStep settle() {
    if (usable_[first_] <= 0) {
      // Nothing has room, so spilling would only hide what the job needs.
      usable_[first_] = max_bytes;
      return write({});
    }
    constexpr int most_attempts = 8;
    ByTier<Bytes> unforeseen{};
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      SettledStep settled = write(unforeseen);
      if (fits(settled.schedule)) return settled;
      const std::vector<Footprint> held = footprints(settled.schedule);
      bool short_of_memory = false;
      for (std::size_t id = 0; id < held.size(); ++id) {
        const Memory& memory = settled.schedule.memories[id];
        const Bytes missing = shortfall(memory, held[id]);
        if (memory.tier == Tier::disk || missing == 0) continue;
        short_of_memory = true;
        // Tensors leave whole, so a small step may change nothing. Each is larger than the one before.
        const Bytes whole = std::max<Bytes>(usable_[memory.tier], 0);
        const Bytes least = (memory.tier == first_ ? std::max<Bytes>(aimed_, 0) : whole) / 256 << attempt;
        unforeseen[memory.tier] = std::min(whole + 1, unforeseen[memory.tier] + std::max(missing, least));
      }
      if (!short_of_memory) return settled;
      if (planned_ > aimed_) break;
    }
    // Everything that may leave the memories that are short does.
    for (const Tier tier : {Tier::gpu, Tier::ram}) {
      if (unforeseen[tier] > 0) unforeseen[tier] = std::max<Bytes>(usable_[tier], 0);
    }
    return write(unforeseen);
  }

 private:
  void spill_activations(std::vector<Tier>& tiers, Bytes target, Bytes ram_room) const {
    if (plan_.activations) return spill_by_shares(step_, *plan_.activations, first_, tiers);
    spill_to_fit(step_, target, first_, ram_room, tiers);
  }

  Bytes need(const std::vector<Tier>& tiers) const {
    const Bytes passes = Stays(step_, tiers, first_, 0, updates_).peak();
    if (first_ == Tier::gpu && plan_.optimizer_compute == ComputeSide::cpu) return passes;
    const auto count = static_cast<std::int32_t>(step_.graph().operations.size());
    return std::max(passes, Stays(step_, tiers, first_, updates_, count).peak());
  }

  Bytes need_with_spills(std::vector<Tier> tiers, Bytes target) const {
    spill_activations(tiers, target, max_bytes);
    return need(tiers);
  }

  struct Placed {
    std::vector<Tier> tiers;
    /// No activation has to leave, beyond those that the plan sends away.
    bool all_stay;
  };

  /// Weights in transit need room themselves, so placing them may call for placing them again.
  Placed place(ByTier<Bytes>& room) const {
    const ByTier<Bytes> whole = room;
    WorkingRoom kept_free;
    for (int round = 0;; ++round) {
      room = whole;
      std::vector<Tier> tiers = place_state(step_, plan_, first_, kept_free, room);
      const Bytes most = need_with_spills(tiers, max_bytes);
      if (most <= room[first_]) return {std::move(tiers), true};
      const Bytes least = plan_.activations ? most : need_with_spills(tiers, 0);
      const bool yields = leaning_.optimizer_yields && kept_free.before_optimizer < most;
      constexpr int most_rounds = 4;
      if ((least <= room[first_] && !yields) || round == most_rounds) return {std::move(tiers), false};
      // Once the state spills at all, it is worth a little more of it to fetch ahead.
      const Bytes ahead = std::clamp<Bytes>((whole[first_] - least) / 3, 0, least);
      kept_free = {
          std::max(kept_free.before_weights, least + (round > 0 ? ahead : 0)),
          std::max({kept_free.before_optimizer, least + ahead, leaning_.optimizer_yields ? most : 0})};
    }
  }

  bool overflowed(const std::vector<Tier>& tiers) const {
    for (std::size_t id = 0; id < tiers.size(); ++id) {
      if (tiers[id] == first_) continue;
      switch (step_.graph().tensors[id].role) {
        case Role::activation:
          if (!plan_.activations) return true;
          break;
        case Role::gradient:
          if (!plan_.gradients) return true;
          break;
        case Role::optimizer:
          if (!plan_.optimizer && plan_.optimizer_compute != ComputeSide::cpu) return true;
          break;
        default:
          if (!plan_.weights && !plan_.experts) return true;
      }
    }
    return false;
  }

  SettledStep write(const ByTier<Bytes>& unforeseen) {
    ByTier<Bytes> room = usable_;
    for (const Tier tier : {Tier::gpu, Tier::ram}) room[tier] -= unforeseen[tier];
    auto [tiers, all_stay] = place(room);
    StepRules rules{.tiers = std::move(tiers),
                    .update_on_cpu = plan_.optimizer_compute == ComputeSide::cpu,
                    .on_demand = plan_.prefetch == 0,
                    .backing = machine_.device == DeviceKind::cpu ? HostMemory::pinned : plan_.host_memory};
    aimed_ = room[first_];
    const auto crowded = static_cast<Bytes>(static_cast<double>(packable(aimed_)) * (1 - leaning_.headroom));
    spill_activations(rules.tiers, all_stay ? aimed_ : crowded, room[Tier::ram]);
    planned_ = need(rules.tiers);
    const std::optional<std::int64_t> one_layer = plan_.prefetch.value_or(1);
    rules.overlap = {packable(aimed_), one_layer, plan_.activations ? one_layer : plan_.prefetch};
    rules.finish = [&](Layout& layout) {
      layout.reserve({step_.blank.training->dataset_tier}, Role::input, dataset_);
    };
    return {write_training_step(step_, machine_, rules), overflowed(rules.tiers),
            aimed_ + unforeseen[first_]};
  }

  const TrainingStep& step_;
  const Machine& machine_;
  const Plan& plan_;
  const Leaning& leaning_;
  Tier first_;
  ByTier<Bytes> usable_;
  std::int32_t updates_;
  Bytes dataset_ = 0;
  /// In the last attempt: the room of the passes, and what they held before their copies were overlapped.
  Bytes aimed_ = 0;
  Bytes planned_ = 0;
};

}  // namespace

SettledStep settle_step(const TrainingStep& step, const Machine& machine, const Job& job, const Plan& plan,
                        const Leaning& leaning) {
  return Settler(step, machine, job, plan, leaning).settle();
}

}  // namespace spillcast
