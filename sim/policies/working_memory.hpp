#pragma once

#include "sim/policies/pass_writer.hpp"

namespace spillcast {

/// Estimates the memory that a schedule needs beside its homes, without writing the schedule.
class WorkingMemory {
 public:
  /// `streams_to_gpu` says whether spilled weights are ever copied to the GPU.
  WorkingMemory(const Graph& graph, const Workload& work, Tier first_tier, bool streams_to_gpu,
                Layers layers = {});

  /// The activations that one slice has alive at once.
  Bytes scratch() const { return scratch_; }

  /// Rings that let copies run `depth` layers ahead, and the least that each could be.
  struct Need {
    Rings wanted;
    /// The largest set of weights that must be present together.
    ByTier<Bytes> weight_piece{};
  };
  Need need(const Placement& placement, std::int64_t depth) const;

 private:
  struct WeightUse {
    TensorId tensor;
    std::int32_t layer;
    /// Moved in one pass, and at one time.
    Bytes bytes;
    Bytes piece;
  };

  void size_weight_ring(const Placement& placement, Tier tier, std::int64_t depth, Need& need) const;

  const Graph& graph_;
  const Workload& work_;
  Tier first_tier_;
  bool streams_to_gpu_;
  /// Hidden states that come from the stage before, or go to the next.
  std::int64_t passed_states_;
  Bytes scratch_ = 0;
  Bytes hidden_ = 0;
  std::vector<WeightUse> weights_;
  std::vector<TensorId> caches_;
};

}  // namespace spillcast
