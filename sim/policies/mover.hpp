#pragma once

#include "sim/policies/layout.hpp"
#include "sim/schedule/draft.hpp"

namespace spillcast {

/// Ways in which a program's copies differ from the plain path through RAM.
struct Routes {
  /// The issuing thread copies pageable data into pinned memory before it sends that to the GPU.
  bool pins_first = false;
  /// Weights are read from the disk straight into GPU memory.
  bool disk_to_gpu = false;
  /// Each weight that reaches the GPU is completed by an all-gather among the ranks, even if there is one.
  bool all_gathers = false;
  /// A GPU's caches and activations in transit share its scratch space, as under a caching allocator.
  bool one_pool = false;
  /// Data goes from GPU to GPU in one step, in chunks, even where those pass through RAM or the network.
  bool sends = false;
};

/// Writes the steps that carry data between memories, one hop at a time, through their windows.
/// `served` gives each step its operation, slice and tile.
class Mover {
 public:
  Mover(const Schedule& schedule, Layout& layout, PhaseDraft& draft, Routes routes = {})
      : schedule_(schedule), layout_(layout), draft_(draft), routes_(routes) {}

  /// Room for `content` in that memory's window.
  Range stage(const Range& content, Place place);
  /// A copy of `source` in that memory's window, or `source` if it lies there.
  Range bring(Range source, Place place, const Step& served);
  void copy(const Range& source, const Range& destination, const Step& served);
  /// Brings the `bytes` of `weight` that `indices` choose. Positions need no indices.
  Range gather(const Range& weight, const Range* indices, Bytes bytes, Place place, const Step& served);
  /// Prefetches managed pages, and returns the room that they take on the GPU.
  Range migrate(const Range& weight, Place place, const Step& served);
  /// An all-gather, an all-reduce or a reduce-scatter, within one memory. The two ranges may be the same.
  void collective(StepKind kind, const Range& source, const Range& destination, Step served);

 private:
  Place next_place(const Range& source, Place to) const;
  void add(StepKind kind, std::span<const Range> reads, const Range& destination, Step step);

  const Schedule& schedule_;
  Layout& layout_;
  PhaseDraft& draft_;
  Routes routes_;
};

}  // namespace spillcast
