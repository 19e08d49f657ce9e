#pragma once

#include <algorithm>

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

/// The values behind a knob.
template <class T>
struct Dial {
  std::size_t knob = 0;
  std::vector<T> values;

  T operator()(const Point& point) const { return values[point[knob]]; }
};

template <class T>
Dial<T> add_dial(Kind& kind, std::vector<T> values, std::int64_t start = 0) {
  kind.knobs.push_back({std::ssize(values), start});
  return {kind.knobs.size() - 1, std::move(values)};
}

/// Of rising counts. It starts at the largest that is within `start`.
Dial<std::int64_t> add_counts(Kind& kind, std::vector<std::int64_t> counts, std::int64_t start);

/// A knob that fills, from 0 to `most`. Returns its index.
std::size_t add_fill(Kind& kind, std::int64_t most);

/// Every knob at its start.
Point start_of(const Kind& kind);

/// 1, 2, 3, 4, 6, 8, 12... up to `most`, each times `unit`.
std::vector<std::int64_t> rising_counts(std::int64_t most, std::int64_t unit = 1);

bool chooses_batch(const Aims& aims);

/// The job's own batch, or for throughput multiples of `unit` up to `most`. It starts at the smallest.
Dial<std::int64_t> add_batch(Kind& kind, const Job& job, const Aims& aims, std::int64_t most,
                             std::int64_t unit = 1);

/// `base` with other settings for its engine.
Situation with_args(Situation base, std::string args, std::int64_t batch);
Situation with_config(Situation base, Value config, std::int64_t batch);

/// Joins those that are not empty with spaces.
std::string spaced(std::vector<std::string> pieces);

/// Whether it starts and leaves `margin` free, on a disk of any size: knobs that fill start from the disk.
bool fits_memories(const std::optional<Situation>& situation, Bytes margin);

}  // namespace planner
}  // namespace spillcast
