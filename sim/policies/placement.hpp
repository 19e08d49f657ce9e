#pragma once

#include <array>
#include <functional>
#include <vector>

#include "sim/policies/workload.hpp"

namespace spillcast {

/// A value for each tier.
template <class Value>
struct ByTier : std::array<Value, 3> {
  Value& operator[](Tier tier) { return this->data()[static_cast<std::size_t>(tier)]; }
  const Value& operator[](Tier tier) const { return this->data()[static_cast<std::size_t>(tier)]; }
};

/// Where an engine keeps one tensor.
struct Home {
  Place place;
  /// Matters only in RAM.
  HostMemory backing = HostMemory::pinned;
};

/// Where everything lives between its uses. Without a GPU, and on unified memory, nothing has tier `gpu`.
struct Placement {
  /// Indexed by tensor. One entry for a weight; for a cache, one for each slice, from `first_entry`.
  std::vector<std::int32_t> first_entry;
  std::vector<Tier> entries;
  /// For each slice, where its hidden state waits between layers.
  std::vector<Tier> hidden;
  /// Beside `entries`, where each has a GPU or a kind of RAM of its own. Otherwise empty.
  std::vector<Home> homes;
  /// Where the token ids are, if not in the fastest tier.
  std::optional<Place> input;

  Tier weight(TensorId tensor) const { return entries[first_entry[tensor]]; }
  Tier cache(TensorId tensor, std::int32_t slice) const { return entries[first_entry[tensor] + slice]; }
};

/// Asks `home_of(tensor, slice)` for every weight, and for every slice of every cache.
Placement place_each(const Graph& graph, const Batch& batch,
                     const std::function<Home(TensorId, std::int32_t)>& home_of);

/// How the tensors of one tier are chosen.
enum class Arrangement : std::uint8_t {
  /// The same share of every layer, so that copies run evenly beside the compute.
  spread,
  /// The last layers whole, so that a pass crosses between CPU and GPU only once.
  last_layers,
  /// As `spread`, but first any tensor that dwarfs the rest, which would set the room for copies in transit.
  largest_first,
};

struct PlacementRules {
  Plan plan;
  /// The fastest tier that exists. Shares of a faster one go to it.
  Tier first_tier = Tier::gpu;
  Arrangement arrangement = Arrangement::spread;
  /// Roles whose RAM can be paged out, so that it has no limit.
  bool weights_are_paged = false;
  bool caches_are_paged = false;
  /// The arrangement holds in every tier, and not only on the GPU.
  bool everywhere = false;
  /// Only their tensors are placed.
  Layers layers;
  /// How many times a host holds what spills, since each of its ranks may have its own.
  std::int32_t copies_of_weights = 1;
  std::int32_t copies_of_the_rest = 1;
};

/// Tensors that follow one set of shares.
struct TierGroup {
  struct Item {
    std::int32_t entry;
    Bytes bytes;
  };

  std::vector<Item> items;
  std::optional<Shares> shares;
  bool paged = false;
  /// Where it starts to fill, without shares.
  Tier fastest = Tier::gpu;
  /// How many times a host holds each item that spills.
  std::int32_t copies = 1;
};

/// Writes each item's tier at its entry, and takes its bytes from `room`.
void place_group(const TierGroup& group, const PlacementRules& rules, ByTier<Bytes>& room,
                 std::vector<Tier>& entries);

/// Divides the tensors of a workload among the tiers.
class Placer {
 public:
  Placer(const Graph& graph, const Workload& work, const PlacementRules& rules);

  /// Roles with shares get them, whatever the room. The others fill `room`, fastest tier first.
  /// `room` is reduced by what was placed, and is negative where that does not fit.
  Placement place(ByTier<Bytes>& room) const;

 private:
  PlacementRules rules_;
  std::vector<std::int32_t> first_entry_;
  std::int32_t entries_ = 0;
  std::int32_t slices_;
  std::int32_t wave_slices_;
  /// In the order that they claim room.
  std::vector<TierGroup> groups_;
};

/// The room that a tensor takes in its home.
constexpr Bytes home_bytes(Bytes bytes) {
  return round_up(bytes, range_alignment);
}

}  // namespace spillcast
