#include "sim/planner/occupancy.hpp"

#include <algorithm>

#include "sim/policies/layout.hpp"

namespace spillcast::planner {
namespace {

constexpr std::array tiers{Tier::gpu, Tier::ram, Tier::disk};
constexpr std::array memory_tiers{Tier::gpu, Tier::ram};

/// Follows `Placer` and the settling of rings in plan_policy.cpp, with amounts in place of tensors.
class Filler {
 public:
  Filler(const JobSizes& sizes, const Room& room, const Plan& plan, const Batch& batch, bool streams)
      : sizes_(sizes), room_(room), plan_(plan), batch_(batch), streams_(streams) {}

  Occupancy run() {
    ByTier<double> reserved{};
    reserved[room_.first] = sizes_.scratch * slice_;
    Occupancy held = place(reserved);
    // Rings push data out, which may call for more rings.
    for (int round = 0; round < 2; ++round) {
      const ByTier<double> wanted = working_memory(held);
      if (wanted == reserved) break;
      held = place(reserved = wanted);
    }
    for (const Tier tier : tiers) {
      held.fits &= tier < room_.first || left_[tier] + rounding_ + unused_[tier] >= 0;
      held.weight_room[tier] += weight_ring_[tier];
    }
    // Hidden states that come and go take up to twice their least ring.
    const double more_hidden = held.hidden.beyond(room_.first) > 0 ? 2 * sizes_.hidden : 0;
    held.roomy = unclaimed_[room_.first] >= (scratch_gaps * sizes_.scratch + more_hidden) * slice_ &&
                 unclaimed_[Tier::ram] >= 0;
    // Larger rings than these push more onto the disk.
    const double pushed = 2 * (reserved[Tier::gpu] + reserved[Tier::ram]);
    held.roomy &=
        left_[Tier::disk] >= pushed || (left_[Tier::ram] >= pushed && !pages_to_disk(plan_.host_memory));
    return held;
  }

 private:
  ByTier<double> working_memory(const Occupancy& held) {
    ByTier<double> bytes{};
    bytes[room_.first] = sizes_.scratch * slice_;
    // The slice at work has its hidden state in that scratch space.
    unused_[room_.first] = slices_ > 1 || plan_.activations ? sizes_.hidden * slice_ : 0;
    for (const Tier tier : memory_tiers) {
      if (tier < room_.first) continue;
      const Tier copied_from = plan_.host_memory == HostMemory::zero_copy ? Tier::ram : tier;
      if (tier == Tier::ram || streams_) weight_ring_[tier] = least_weight_ring(held, copied_from);
      const double cache_ring = std::min(held.caches.beyond(tier), sizes_.largest_cache * slice_);
      const double hidden_ring = std::min(held.hidden.beyond(tier), 2 * sizes_.hidden * slice_);
      bytes[tier] += weight_ring_[tier] + cache_ring + hidden_ring;
      if (tier != Tier::gpu) continue;
      if (read_in_place(plan_.host_memory) || plan_.attention_compute == ComputeSide::cpu)
        unused_[tier] += cache_ring;
      // With no weight on the GPU and none sent there, the CPU does the work.
      if (!streams_ && (!plan_.weights || (*plan_.weights)[0] == 0)) unused_[tier] = bytes[tier];
    }
    return bytes;
  }

  double least_weight_ring(const Occupancy& held, Tier tier) const {
    const double layer = layer_beyond(sizes_, held, batch_, tier);
    const auto depth = static_cast<double>(plan_.prefetch.value_or(0));
    // Beside shares, only what the ring really uses counts, and that may be less than was set aside.
    if (depth > 0 && !plan_.weights) return std::min(depth + 1, sizes_.blocks) * layer;
    return slices_ > 1 ? layer : layer / sizes_.most_pieces_of_a_layer;
  }

  Occupancy place(const ByTier<double>& reserved) {
    for (const Tier tier : tiers) left_[tier] = room_.usable[tier] - reserved[tier];
    rounding_ = 0;
    const bool swaps = room_.pages && plan_.host_memory == HostMemory::swap;
    const bool maps = room_.pages && pages_to_disk(plan_.host_memory);
    const auto sequences = static_cast<double>(batch_.sequences);
    const double hidden = slices_ > 1 || plan_.activations ? sizes_.hidden * sequences : 0;
    const Tier for_caches = plan_.attention_compute == ComputeSide::cpu ? Tier::ram : room_.first;
    const std::optional<Shares>& for_experts = plan_.experts ? plan_.experts : plan_.weights;
    Occupancy held;
    if (plan_.activations) held.hidden = divide(hidden, *plan_.activations, false, sizes_.hidden * slice_);
    if (plan_.kv)
      held.caches = divide(sizes_.caches * sequences, *plan_.kv, swaps, sizes_.largest_cache * slice_);
    if (plan_.weights)
      split_tables(divide(sizes_.dense + sizes_.tables, *plan_.weights, maps, sizes_.largest_tensor), held);
    if (for_experts) held.experts = divide(sizes_.experts, *for_experts, maps, sizes_.largest_tensor);
    unclaimed_ = left_;
    // A share may round down by a table, which costs a pass nothing and leaves its room to the caches.
    for (const Tier tier : memory_tiers) left_[tier] += std::min(rounding_, held.tables[tier]);
    if (!plan_.activations) held.hidden = fill(hidden, room_.first, false);
    if (!plan_.kv) held.caches = fill(sizes_.caches * sequences, for_caches, swaps);
    if (!plan_.weights) held.dense = fill(sizes_.dense, room_.first, maps);
    if (!for_experts) held.experts = fill(sizes_.experts, room_.first, maps);
    if (!plan_.weights) held.tables = fill(sizes_.tables, room_.first, maps);
    // Pages that find no room in RAM take some on the disk.
    const double paged =
        (maps ? held.dense[Tier::ram] + held.experts[Tier::ram] + held.tables[Tier::ram] : 0) +
        (swaps ? held.caches[Tier::ram] : 0);
    left_[Tier::disk] -= std::max(0.0, paged - std::max(0.0, left_[Tier::ram]));
    for (const Tier tier : tiers) {
      held.free[tier] = std::max(0.0, left_[tier]);
      held.weight_room[tier] = left_[tier];
      if (tier != Tier::ram || !maps)
        held.weight_room[tier] += held.dense[tier] + held.experts[tier] + held.tables[tier];
    }
    return held;
  }

  /// At best, the tables are what lies in the slowest tiers.
  void split_tables(const Spread& both, Occupancy& held) const {
    double dense = sizes_.dense;
    for (const Tier tier : tiers) {
      dense -= held.dense[tier] = std::min(dense, both[tier]);
      held.tables[tier] = both[tier] - held.dense[tier];
    }
  }

  Spread divide(double bytes, const Shares& shares, bool paged, double largest) {
    Spread spread{};
    for (const Tier asked : tiers) {
      const Tier tier = std::max(asked, room_.first);
      const double part = bytes * shares[static_cast<std::size_t>(asked)];
      spread[tier] += part;
      if (!paged || tier != Tier::ram) left_[tier] -= part;
      if (part > 0 && part < bytes) rounding_ = std::max(rounding_, std::min(part, largest));
    }
    return spread;
  }

  Spread fill(double bytes, Tier fastest, bool paged) {
    Spread spread{};
    for (const Tier tier : tiers) {
      if (tier < fastest) continue;
      const bool unlimited = paged && tier == Tier::ram;
      bytes -= spread[tier] = tier == Tier::disk || unlimited ? bytes : std::clamp(left_[tier], 0.0, bytes);
      if (!unlimited) left_[tier] -= spread[tier];
    }
    return spread;
  }

  const JobSizes& sizes_;
  const Room& room_;
  const Plan& plan_;
  const Batch& batch_;
  bool streams_;
  double slice_ = static_cast<double>(batch_.slice_size);
  std::int32_t slices_ = batch_.slices();
  ByTier<double> left_{};
  /// What the roles with shares leave.
  ByTier<double> unclaimed_{};
  ByTier<double> weight_ring_{};
  /// What is set aside as tiers are filled, but may go unused, so that it need not keep a plan from fitting.
  ByTier<double> unused_{};
  /// A share rounds down to whole tensors, so it may take this much less than it says.
  double rounding_ = 0;
};

}  // namespace

Room::Room(const Machine& machine) : first(first_tier(machine)), pages(machine.device != DeviceKind::cpu) {
  for (const Tier tier : tiers) usable[tier] = static_cast<double>(usable_bytes(machine)[tier]);
}

Occupancy occupy(const JobSizes& sizes, const Room& room, const Plan& plan, const Batch& batch,
                 bool streams) {
  return Filler(sizes, room, plan, batch, streams).run();
}

double layer_beyond(const JobSizes& sizes, const Occupancy& held, const Batch& batch, Tier tier) {
  const double reach = std::min(1.0, sizes.expert_reach * static_cast<double>(batch.slice_size));
  return (std::max(0.0, held.dense.beyond(tier) - sizes.outside_blocks) + reach * held.experts.beyond(tier)) /
         sizes.blocks;
}

}  // namespace spillcast::planner
