#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "api/plan.hpp"

namespace spillcast {

/// A key of docs/scenario.md, and the values to try as `--set` would take them. The key "machine" takes
/// files, whose `[machine]` tables replace the scenario's.
struct Variation {
  std::string key;
  std::vector<std::string> values;
};

/// Reads "job.batch=1,8,64", "machine.ram=32GiB..256GiB:x2" and the other forms of docs/sweeps.md.
Variation parse_variation(const std::string& text);

struct SweepOptions {
  /// Every combination is tried. The values of a key that is given twice are joined.
  std::vector<Variation> vary;
  /// The rate that ranks machines. If empty, "tokens_per_s" or the nearest that the job has.
  std::string speed = {};
  /// Searches for the best plan at each point. The keys that vary are kept, and there is no advice.
  std::optional<PlanOptions> best = {};
  Progress progress = {};
};

struct SweepPoint {
  /// One for each of `Sweep::vary`.
  std::vector<std::string> values;
  /// With no sketch, and with remedies only after a search. Where the values make no sense together it does
  /// not fit, and has no figures.
  Prediction prediction;
  /// Why it could not be predicted. Empty for a job that is merely too large.
  std::string error;
  /// The whole scenario: `predict({.settings = settings})` gives this point. Empty after an error.
  std::vector<Setting> settings;
  /// For a plan that was searched: what it is, and an engine's command line.
  std::string plan;
  std::string command;
  std::optional<double> price;
  std::optional<double> speed_per_price;
  /// From 1, among the machines that do the same job: by speed per price or, if none has a price, by speed.
  std::optional<std::int64_t> rank;
};

struct Sweep {
  /// What the points have in common: "opt-175b, rtx-4090, 512 GiB of RAM, 512 tokens in, 32 out".
  std::string subject;
  std::vector<Variation> vary;
  /// The key of the figure that stands for speed.
  std::string speed;
  /// The last key changes fastest.
  std::vector<SweepPoint> points;
  /// Those of the points too, each once.
  std::vector<std::string> warnings;
};

/// Predicts every point, on all cores. Throws `Error` before it starts for a grid past the limit or a value
/// that is wrong at every point, and with `ErrorKind::cancelled` if `progress` stops it.
Sweep sweep(const Question& question, const SweepOptions& options);

/// A row for each point: the keys that vary, `fits`, `bottleneck`, the figures, and so on.
struct SweepTable {
  /// Empty where a figure does not apply.
  using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

SweepTable to_table(const Sweep& sweep);
/// The same table. Text that a spreadsheet would take for a formula starts with an apostrophe.
std::string to_csv(const Sweep& sweep);
/// The object that `spillcast sweep --json` prints.
std::string to_json(const Sweep& sweep);

// The rest is not installed.

inline constexpr std::int64_t max_sweep_points = 20'000;
/// Where every point is a search.
inline constexpr std::int64_t max_planned_points = 1'000;

}  // namespace spillcast
