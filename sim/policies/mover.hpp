#pragma once

#include "sim/policies/layout.hpp"
#include "sim/schedule/draft.hpp"

namespace spillcast {

/// Writes the steps that carry data between tiers, one tier at a time, through their windows.
/// `served` gives each step its operation, slice and tile.
class Mover {
 public:
  Mover(const Schedule& schedule, Layout& layout, PhaseDraft& draft)
      : schedule_(schedule), layout_(layout), draft_(draft) {}

  /// Room for `content` in that tier's window.
  Range stage(const Range& content, Tier tier);
  /// A copy of `source` in that tier's window, or `source` if it lies in that tier.
  Range bring(Range source, Tier tier, const Step& served);
  void copy(const Range& source, const Range& destination, const Step& served);
  /// Brings the `bytes` of `weight` that `indices` choose. Positions need no indices.
  Range gather(const Range& weight, const Range* indices, Bytes bytes, Tier tier, const Step& served);
  /// Prefetches managed pages, and returns the room that they take on the GPU.
  Range migrate(const Range& weight, const Step& served);

 private:
  void add(StepKind kind, std::span<const Range> reads, const Range& destination, Step step);

  const Schedule& schedule_;
  Layout& layout_;
  PhaseDraft& draft_;
};

}  // namespace spillcast
