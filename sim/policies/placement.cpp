#include "sim/policies/placement.hpp"

#include <algorithm>
#include <cmath>

#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

using Item = TierGroup::Item;

constexpr std::array tiers{Tier::gpu, Tier::ram, Tier::disk};

/// Moves items of at most `quota` bytes in all out of `waiting`, and calls `take` on each.
template <class Take>
void choose(std::vector<Item>& waiting, Bytes quota, Arrangement arrangement, Take take) {
  Bytes total = 0;
  for (const Item& item : waiting) total += item.bytes;
  Bytes taken = 0;
  const auto take_within = [&](const Item& item, Bytes allowance) {
    if (taken + item.bytes > allowance) return false;
    taken += item.bytes;
    take(item);
    return true;
  };
  if (arrangement == Arrangement::last_layers || total <= quota) {
    while (!waiting.empty() && take_within(waiting.back(), quota)) waiting.pop_back();
    return;
  }
  // Norms and biases go first: they take next to no room, and each would cost a whole request.
  const Bytes small = total / std::ssize(waiting) / 50;
  std::erase_if(waiting, [&](const Item& item) { return item.bytes <= small && take_within(item, quota); });
  if (arrangement == Arrangement::largest_first) {
    constexpr std::int64_t dwarfing = 16;
    const Bytes large = total / std::max<std::int64_t>(std::ssize(waiting), 1) * dwarfing;
    std::erase_if(waiting, [&](const Item& item) { return item.bytes >= large && take_within(item, quota); });
  }
  const Bytes first = taken;
  const double share = static_cast<double>(quota - first) / static_cast<double>(total - first);
  double seen = 0;
  std::erase_if(waiting, [&](const Item& item) {
    seen += static_cast<double>(item.bytes);
    return take_within(item, std::min(quota, first + static_cast<Bytes>(share * seen)));
  });
  std::erase_if(waiting, [&](const Item& item) { return take_within(item, quota); });
}

}  // namespace

Placement place_each(const Graph& graph, const Batch& batch,
                     const std::function<Home(TensorId, std::int32_t)>& home_of) {
  Placement placement{.first_entry = std::vector<std::int32_t>(graph.tensors.size(), -1),
                      .hidden = std::vector<Tier>(batch.slices(), Tier::gpu)};
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (!tensor.is_weight() && tensor.per != Rows::position) continue;
    placement.first_entry[id] = static_cast<std::int32_t>(placement.entries.size());
    for (std::int32_t slice = 0; slice < (tensor.is_weight() ? 1 : batch.slices()); ++slice) {
      placement.entries.push_back(placement.homes.emplace_back(home_of(id, slice)).place.tier);
    }
  }
  return placement;
}

Placer::Placer(const Graph& graph, const Workload& work, const PlacementRules& rules)
    : rules_(rules),
      first_entry_(graph.tensors.size(), -1),
      slices_(work.batch.slices()),
      wave_slices_(wave_of(work.batch, work.wave_slices).slices()) {
  const Plan& plan = rules.plan;
  const Tier first = rules.first_tier;
  TierGroup hidden{{}, plan.activations, false, first};
  // Attention on the CPU gains nothing from a cache on the GPU.
  TierGroup caches{
      {}, plan.kv, rules.caches_are_paged, plan.attention_compute == ComputeSide::cpu ? Tier::ram : first};
  TierGroup dense{{}, plan.weights, rules.weights_are_paged, first};
  TierGroup experts{{}, plan.experts ? plan.experts : plan.weights, rules.weights_are_paged, first};
  TierGroup tables{{}, {}, rules.weights_are_paged, first};

  hidden.copies = caches.copies = rules.copies_of_the_rest;
  dense.copies = experts.copies = tables.copies = rules.copies_of_weights;

  for (; entries_ < wave_slices_; ++entries_) {
    // A lone slice's hidden state is part of the scratch space wherever it waits.
    const Bytes bytes = hidden_bytes(graph, work.batch.sequences_in(entries_), work.most_tokens());
    if (wave_slices_ > 1 || plan.activations) hidden.items.push_back({entries_, home_bytes(bytes)});
  }
  const std::vector<std::int32_t> last_use = last_uses(graph);
  Bytes total = 0;
  const auto add = [&](TierGroup& group, Bytes bytes) {
    total = checked_sum(total, bytes);
    group.items.push_back({entries_++, home_bytes(bytes)});
  };
  for (std::int32_t index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    if (!rules.layers.has(operation.layer)) continue;
    for (const TensorId id : {operation.weight, operation.bias, operation.cache}) {
      if (id == no_tensor || last_use[id] != index) continue;
      const Tensor& tensor = graph.tensors[id];
      first_entry_[id] = entries_;
      if (!tensor.is_weight()) {
        for (std::int32_t slice = 0; slice < slices_; ++slice) {
          add(caches, cache_bytes(tensor, work.batch.sequences_in(slice), work.positions));
        }
      } else if (tensor.role == Role::expert) {
        add(experts, tensor.bytes);
      } else {
        add(chooses_from_weight(operation) && !plan.weights ? tables : dense, tensor.bytes);
      }
    }
  }
  // What a pass reads most of, per byte, comes first. Of a lookup table it reads only a few rows.
  for (TierGroup* group : {&hidden, &caches, &dense, &experts, &tables}) groups_.push_back(std::move(*group));
  std::ranges::stable_partition(groups_, [](const TierGroup& group) { return group.shares.has_value(); });
}

void place_group(const TierGroup& group, const PlacementRules& rules, ByTier<Bytes>& room,
                 std::vector<Tier>& entries) {
  std::vector<Item> waiting = group.items;
  Bytes total = 0;
  for (const Item& item : waiting) total += item.bytes;
  Bytes placed = 0;
  double share_so_far = 0;
  for (const Tier asked : tiers) {
    const Tier tier = std::max(asked, rules.first_tier);
    const bool paged = tier == Tier::ram && group.paged;
    const std::int32_t copies = tier == Tier::gpu ? 1 : group.copies;
    Bytes quota = tier == Tier::disk || paged ? total : std::max<Bytes>(room[tier], 0) / copies;
    if (group.shares) {
      const double share = (*group.shares)[static_cast<std::size_t>(asked)];
      if (share == 0) continue;
      share_so_far += share;
      const bool last = std::all_of(group.shares->begin() + static_cast<int>(asked) + 1, group.shares->end(),
                                    [](double later) { return later == 0; });
      quota = last ? total : std::llround(share_so_far * static_cast<double>(total)) - placed;
    } else if (asked < group.fastest) {
      continue;
    }
    const Arrangement arrangement =
        tier == Tier::gpu || rules.everywhere ? rules.arrangement : Arrangement::spread;
    choose(waiting, quota, arrangement, [&](const Item& item) {
      entries[item.entry] = tier;
      placed += item.bytes;
      if (!paged) room[tier] -= copies * item.bytes;
    });
  }
}

Placement Placer::place(ByTier<Bytes>& room) const {
  Placement placement{first_entry_, std::vector<Tier>(entries_, rules_.first_tier)};
  for (const TierGroup& group : groups_) place_group(group, rules_, room, placement.entries);
  placement.hidden.reserve(slices_);
  for (std::int32_t slice = 0; slice < slices_; ++slice)
    placement.hidden.push_back(placement.entries[slice % wave_slices_]);
  return placement;
}

}  // namespace spillcast
