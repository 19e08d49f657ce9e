#pragma once

#include "sim/policies/mover.hpp"
#include "sim/policies/pass_hooks.hpp"

namespace spillcast {

/// The sizes of the rings through which spilled data passes, in each tier.
struct Rings {
  ByTier<Bytes> weights{};
  ByTier<Bytes> caches{};
  ByTier<Bytes> hidden{};
};

/// The layers of one GPU of a plan, or of one machine that has none, end before `end_layer`.
struct PipelineStage {
  std::int32_t end_layer = 0;
  Rings rings;
};

struct PassRules {
  bool has_gpu = true;
  Tier first_tier = Tier::gpu;
  /// An operation whose weight has spilled runs on the CPU.
  bool cpu_takes_spilled = false;
  /// Decode attention runs on the CPU where its cache has spilled.
  bool cpu_attention = false;
  /// Nothing is fetched ahead, and nothing overlaps.
  bool on_demand = false;
  Rings rings;
  /// An engine's. They take the place of `has_gpu` and the two rules for the CPU, and no matrix is tiled.
  PassHooks* hooks = nullptr;
  Routes routes;
  Launch launch = Launch::plain;
  /// Empty is all on the first GPU.
  std::vector<PipelineStage> pipeline;
  /// As in `Workload`.
  std::int32_t wave_slices = 0;

  std::int32_t device_of(std::int32_t layer) const;
};

/// Whether a pass needs so many of the experts that copying them all ahead beats waiting for the router.
bool streams_all_experts(const Graph& graph, const Operation& operation, const Batch& batch,
                         std::int64_t tokens);

/// Adds one phase to the schedule: every operation of the graph, with the copies that bring its data to it.
void write_pass(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
                const PassRules& rules);

}  // namespace spillcast
