#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/prediction.hpp"
#include "api/validate.hpp"

namespace spillcast {

/// One measured figure of a run, against its prediction.
struct RunFigure {
  std::string key;
  double measured = 0;
  /// Empty where the run is said not to fit, which counts as an error of 1.
  std::optional<double> predicted;
  double error = 0;
  bool in_range = false;
};

struct RunRow {
  std::string file;
  int line = 0;
  std::string id;
  std::string machine;
  std::string family;
  /// "plan" for a row that names none.
  std::string engine;
  std::string model;
  std::string grade;
  /// Why the row could not be read or predicted.
  std::string problem;
  bool fits = false;
  std::string bottleneck;
  /// Every figure that applies. `peak_gpu_bytes` leaves out the CUDA context, as published figures do.
  std::vector<Figure> predicted;
  std::vector<RunFigure> measured;

  bool scored() const { return problem.empty() && grade == "a"; }
};

/// Each measured figure of a grade a row is one error. A median is that of the machines' medians.
struct RunValidation {
  /// Its errors are not numbers where no row is scored.
  Score overall;
  std::vector<Score> by_family;
  std::vector<Score> by_engine;
  std::vector<Score> by_machine;
  /// The share of the scored figures that lie inside their range.
  double in_range = 0;
  /// Pairs of rows of one machine and model whose figure differs by over 10%, and those in the right order.
  std::size_t pairs = 0;
  std::size_t pairs_in_order = 0;
  /// In the files' order.
  std::vector<RunRow> rows;
};

/// Whether `path` holds runs and not kernel timings, by its name or else by its first character.
bool holds_runs(const std::string& path);

/// Scores the model on JSON Lines files of measured runs, on all cores. Throws `Error` if a file cannot be
/// read, or if no row can be predicted.
RunValidation validate_runs(const std::vector<std::string>& paths);

std::string to_json(const RunValidation& validation);

// Predicted against measured, as an SVG file.
std::string to_svg(const RunValidation& validation, const std::string& title = "Predicted against measured");
std::string to_svg(const Validation& validation);

}  // namespace spillcast
