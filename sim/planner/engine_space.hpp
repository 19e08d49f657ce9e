#pragma once

#include <algorithm>

#include "sim/planner/dials.hpp"
#include "sim/planner/space.hpp"

namespace spillcast {

/// How an engine's settings are searched. Each engine has one, in the `space.cpp` of its folder.
struct EnginePlanning {
  /// Makes the engine's settings ready to paste: it adds the program, the model and whatever only the
  /// scenario says, and fixes the context. `notes` gets what the user should check. Completing twice changes
  /// nothing more.
  void (*complete)(const Situation& situation, Scenario& scenario, std::vector<std::string>& notes);
  /// For a completed situation. No plan may change a type of the model, or the context of a sequence.
  std::vector<planner::Kind> (*kinds)(const Situation& situation, const planner::Aims& aims, Bytes margin);
  /// What to paste, which reads back as `engine.args` or `engine.config`. Null stands for the first.
  std::string (*command)(const EngineSpec& engine) = nullptr;
};

namespace planner {

/// The situation, which names an engine, with that engine's settings ready to paste.
Situation completed(const Situation& situation, ModelShelf& models, std::vector<std::string>& notes);

/// What the engine can do, and the situation's own settings as a kind of their own.
Space engine_space(const Situation& situation, const Aims& aims, ModelShelf& models);

/// Of a completed situation.
std::string command_of(const Situation& situation);

// What the engines' spaces are written with.

/// `base` with other settings for its engine.
Situation with_args(Situation base, std::string args, std::int64_t batch);
Situation with_config(Situation base, Value config, std::int64_t batch);

/// For a context that the user left open, and that `flag` now states. `needed` is the job's length.
void note_context(std::string_view flag, std::int64_t context, std::int64_t needed, Scenario& scenario,
                  std::vector<std::string>& notes);

bool has_experts(const Graph& graph);

/// Joins those that are not empty with spaces.
std::string spaced(std::vector<std::string> pieces);

/// Whether it starts and leaves `margin` free, on a disk of any size: knobs that fill start from the disk.
bool fits_memories(const std::optional<Situation>& situation, Bytes margin);

}  // namespace planner
}  // namespace spillcast
