#pragma once

#include "sim/policies/split/stages.hpp"
#include "sim/policies/working_memory.hpp"

namespace spillcast {

inline constexpr std::array memory_tiers{Tier::gpu, Tier::ram};

/// A placement, and rings that leave it room.
struct Settlement {
  Placement placement;
  Rings rings;
  /// Homes and working memory together.
  ByTier<Bytes> estimate{};
  bool fits = false;
  bool rings_cut = false;
};

/// Places one stage of a plan. Homes and working memory compete for the same room, and each depends on the
/// other.
class Settler {
 public:
  Settler(const PlanRequest& request, const Workload& work, const Stage& stage);

  /// `unforeseen` is what a written schedule needed beyond the estimate.
  Settlement settle(std::int64_t depth, const ByTier<Bytes>& unforeseen) const;

 private:
  Bytes affordable_ring(Bytes wanted, Bytes piece, Bytes spare) const;

  const Plan& plan_;
  Tier first_;
  std::int32_t ranks_;
  ByTier<Bytes> usable_;
  Placer placer_;
  WorkingMemory working_;
  ByTier<Bytes> left_by_shares_{};
};

}  // namespace spillcast
