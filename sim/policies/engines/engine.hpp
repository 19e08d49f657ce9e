#pragma once

#include <memory>
#include <span>

#include "sim/machine/machine.hpp"
#include "sim/model/model.hpp"
#include "sim/policies/engines/command_line.hpp"
#include "sim/scenario/scenario.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// A prepared scenario, with its model and machine looked up.
struct EngineRequest {
  const Scenario& scenario;
  std::shared_ptr<const Model> model;
  const Machine& machine;

  std::shared_ptr<const Graph> graph() const { return {model, &model->graph}; }
  /// The length that the model was trained for, or a very long one if that is unknown.
  std::int64_t context_limit() const { return model->context > 0 ? model->context : 1 << 24; }
};

/// What an engine would do.
struct EngineRun {
  /// Where it does not fit or start, what it would have tried.
  Schedule schedule;
  /// Why it would stop although its buffers fit, to follow "It does not start: ". Empty if it would not.
  std::string refusal;
  std::vector<std::string> warnings;
  /// Choices that the engine makes, or that its flags left open, a sentence each.
  std::vector<std::string> assumptions;
  /// The longest sequence that it would take, where that is not simply what the free memory holds.
  std::optional<std::int64_t> max_context;
};

/// Settings that might make a job fit.
struct Change {
  std::string description;
  std::vector<KeyValue> settings;
};

struct EnginePlanning;

/// Another program. Each function reads `scenario.engine` for itself, and throws bad input for mistakes in
/// it.
struct Engine {
  std::string_view name;
  /// Writes what the flags say of the model, the job and the runtime into the scenario, before those are
  /// looked up. Preparing twice changes nothing more.
  void (*prepare)(Scenario& scenario);
  EngineRun (*run)(const EngineRequest& request);
  /// Series of changes, each from the mildest on, of which the first that fits is offered. May be null.
  std::vector<std::vector<Change>> (*changes)(const EngineRequest& request) = nullptr;
  /// What the planner may choose from.
  const EnginePlanning* planning = nullptr;
  bool trains = false;
  /// Its models have GGUF's layout and types.
  bool reads_gguf = false;
  /// It divides a model among GPUs, and no published run of that was scored.
  bool splits_unscored = false;
  /// What stands for the output of its benchmark, if `calibrate --from` reads that.
  std::string_view benchmark_output = {};
  /// A range of its flags that is worth a sweep.
  std::string_view flags_to_vary = {};
};

std::span<const Engine> engines();

/// Ignores case and punctuation, so "llama-cpp" is "llama.cpp". Throws bad input for an unknown name.
const Engine& find_engine(const TypedName& name);

}  // namespace spillcast
