#include "sim/policies/training/training_placement.hpp"

#include <algorithm>

#include "sim/model/training/recompute.hpp"
#include "sim/policies/training/stays.hpp"

namespace spillcast {
namespace {

struct Saved {
  TensorId tensor;
  Bytes bytes;
  /// The operations that run while it waits.
  std::int32_t begin;
  std::int32_t end;
};

/// Earliest first. A batch's statistics are too small to be worth a copy.
std::vector<Saved> saved_activations(const TrainingStep& step) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(step.graph());
  std::vector<Saved> saved;
  for (TensorId id = 0; id < std::ssize(lifetimes); ++id) {
    const Lifetime& life = lifetimes[id];
    if (life.first_later_use > life.last_forward_use + 1 && !step.graph().tensors[id].is_weight())
      saved.push_back({id, step.bytes_of(id), life.last_forward_use + 1, life.first_later_use});
  }
  std::ranges::stable_sort(saved, {}, &Saved::begin);
  return saved;
}

struct RoleRule {
  Role role;
  std::optional<Shares> shares;
  Tier fastest;
  Bytes kept_free;
};

void place_role(const TrainingStep& step, const RoleRule& rule, Tier first, ByTier<Bytes>& room,
                std::vector<Tier>& tiers) {
  const Graph& graph = step.graph();
  TierGroup group{.shares = rule.shares, .fastest = rule.fastest};
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (graph.tensors[id].role == rule.role) group.items.push_back({id, home_bytes(step.bytes_of(id))});
  }
  std::ranges::stable_sort(group.items, {},
                           [&](const auto& item) { return graph.tensors[item.entry].layer; });
  // The ranks of a machine share one copy of spilled weights and gradients, but each has its own states.
  const std::int64_t copies =
      rule.role == Role::optimizer && first == Tier::gpu ? step.blank.execution.ranks : 1;
  ByTier<Bytes> own = room;
  own[first] -= rule.kept_free;
  own[Tier::ram] /= copies;
  const ByTier<Bytes> before = own;
  place_group(group, {.first_tier = first, .arrangement = Arrangement::largest_first, .everywhere = true},
              own, tiers);
  for (const Tier tier : {Tier::gpu, Tier::ram, Tier::disk})
    room[tier] -= (before[tier] - own[tier]) * (tier == Tier::gpu ? 1 : copies);
}

}  // namespace

std::vector<Tier> place_state(const TrainingStep& step, const Plan& plan, Tier first,
                              const WorkingRoom& kept_free, ByTier<Bytes>& room) {
  std::vector<Tier> tiers(step.graph().tensors.size(), first);
  for (const Operand& next : step.graph().operations.front().inputs)
    room[first] -= home_bytes(step.bytes_of(next.tensor));
  // An optimizer on the CPU gains nothing from states on the GPU.
  const Tier optimizer_tier = plan.optimizer_compute == ComputeSide::cpu ? Tier::ram : first;
  // What is used in every pass comes before what is used once a step.
  std::vector<RoleRule> rules{
      {Role::weight, plan.weights, first, kept_free.before_weights},
      {Role::expert, plan.experts ? plan.experts : plan.weights, first, kept_free.before_weights},
      {Role::gradient, plan.gradients, first, kept_free.before_weights},
      {Role::optimizer, plan.optimizer, optimizer_tier, kept_free.before_optimizer}};
  std::ranges::stable_partition(rules, [](const RoleRule& rule) { return rule.shares.has_value(); });
  for (const RoleRule& rule : rules) place_role(step, rule, first, room, tiers);
  return tiers;
}

void spill_by_shares(const TrainingStep& step, const Shares& shares, Tier first, std::vector<Tier>& tiers) {
  const std::vector<Operation>& operations = step.graph().operations;
  const std::int32_t last_layer = operations[backward_start(step.graph()) - 1].layer;
  TierGroup group{.shares = shares};
  for (const Saved& one : saved_activations(step)) {
    // What the last layer saves is needed again at once.
    if (operations[one.begin - 1].layer < last_layer) group.items.push_back({one.tensor, one.bytes});
  }
  ByTier<Bytes> unlimited{};
  place_group(group, {.first_tier = first, .arrangement = Arrangement::last_layers, .everywhere = true},
              unlimited, tiers);
}

void spill_to_fit(const TrainingStep& step, Bytes target, Tier first, Bytes ram_room,
                  std::vector<Tier>& tiers) {
  HeldBytes held = Stays(step, tiers, first, 0, update_start(step.graph())).held();
  if (held.peak() <= target) return;
  const std::vector<Saved> saved = saved_activations(step);
  Bytes total = 0;
  for (const Saved& one : saved) total += one.bytes;
  // Small tensors free little and cost a request each, so they go only if the others were not enough.
  constexpr std::int64_t small_share = 16;
  const Bytes small = total / small_share / std::max<std::int64_t>(1, std::ssize(saved));
  for (const Bytes least : {small, Bytes{0}}) {
    for (const Saved& one : saved) {
      if (one.bytes < least || tiers[one.tensor] != first ||
          held.first_above(one.begin, one.end, target) == one.end)
        continue;
      held.add(one.begin, one.end, -one.bytes);
      const Bytes on_host = checked_product(home_bytes(one.bytes), step.blank.execution.ranks);
      const bool to_ram = first == Tier::gpu && on_host <= ram_room;
      if (to_ram) ram_room -= on_host;
      tiers[one.tensor] = to_ram ? Tier::ram : Tier::disk;
    }
  }
}

}  // namespace spillcast
