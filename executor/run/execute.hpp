#pragma once

#include <vector>

#include "executor/device.hpp"
#include "executor/storage/weight_files.hpp"

namespace spillcast {

using Tokens = std::vector<std::int32_t>;

struct ExecutionOptions {
  /// One for each sequence, each as long as the first phase's pass.
  std::vector<Tokens> prompts;
  bool keep_logits = false;
  /// Whole iterations are recorded, up to this many steps but at least one in each phase reached.
  std::int64_t record_limit = 0;
  std::string scratch_folder;
  /// Does the operations of kind `custom`, given the address of the tile.
  std::function<void(const std::byte* data, const Tile& tile, void* native_stream)> custom;
};

struct Measurement {
  std::string device;
  double load_seconds = 0;
  /// Of the phases that finished.
  std::vector<double> phase_seconds;
  /// For each sequence, the token that each finished pass chose.
  std::vector<Tokens> tokens;
  /// [sequence][vocabulary], after the first pass.
  std::vector<float> logits;
  /// The recorded steps that ran, in the host's order. Times run from the start of the first phase.
  std::vector<StepRecord> steps;
  bool all_recorded = true;
  bool cancelled = false;
  std::vector<std::string> warnings;
  /// What the device's tracer lost, as in `TraceInfo`.
  std::map<std::string, std::int64_t> repairs;
};

Error cannot_train_transformer(const std::string& where);
/// Throws bad input, naming `where`, for a model that the kernels cannot compute.
void check_runnable_model(const Graph& graph, const std::string& where);
/// The same, and also unless the schedule passes `verify` and stays within the model's positions.
void check_executable(const Schedule& schedule, const std::string& where);
/// Throws bad input for prompts of the wrong number or length, or with an id out of range.
void check_prompts(const Schedule& schedule, const std::vector<Tokens>& prompts, const std::string& where);

/// Runs exactly the schedule's steps, after those checks. The device was opened with the schedule's memories,
/// buffers and streams. Stopping is not an error: what ran is returned.
Measurement execute(const Schedule& schedule, Device& device, const WeightFiles& weights,
                    const ExecutionOptions& options, Status& status);

}  // namespace spillcast
