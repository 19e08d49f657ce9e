#pragma once

#include "sim/planner/engine_space.hpp"
#include "sim/policies/engines/deepspeed/settings.hpp"

/// ZeRO-Offload and ZeRO-Infinity.
namespace spillcast::pytorch {

/// What a configuration and a trainer's flags say of training, beyond `ZeroSettings`. Sizes count values.
struct ZeroTraining {
  std::int64_t stage = 0;
  /// `gpu` where it is not offloaded.
  Tier optimizer = Tier::gpu;
  bool pin_optimizer = false;
  /// The disk is read and written beside the update.
  bool pipelined = false;
  /// Gradients leave on a stream of their own.
  bool overlaps = false;
  bool narrow_masters = false;
  bool checkpoints = false;
  std::int64_t gradient_bucket = 500'000'000;
  std::int64_t group = 1'000'000'000;
  std::int64_t swap_buffers = 4;
};

ZeroTraining zero_training(const EngineRequest& request, std::vector<std::string>& warnings);
/// Writes the batch, the optimizer and the precision into the job.
void prepare_zero_training(Scenario& scenario, const ArgParse& args, const Field& config, std::int64_t ranks);
EngineRun run_zero_training(const EngineRequest& request);

std::vector<std::vector<Change>> zero_training_changes(const EngineRequest& request);
std::vector<planner::Kind> zero_training_kinds(const Situation& base, const planner::Aims& aims,
                                               Bytes margin);

}  // namespace spillcast::pytorch
