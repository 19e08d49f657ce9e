#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

struct MeasuredFigure {
  /// A figure of docs/scenario.md, such as "total_s".
  std::string key;
  double value = 0;
};

/// One line of a file of measured runs.
struct PublishedRun {
  std::string file;
  int line = 0;
  std::string id;
  std::string machine;
  std::string family;
  std::string grade;
  /// "plan" for a row that names none.
  std::string engine;
  std::string model;
  std::vector<MeasuredFigure> measured;
  /// Empty where the row cannot be read or describes what is not modelled. `problem` then says why.
  std::optional<Situation> situation;
  std::string problem;
};

/// The rows of JSON Lines files, in order. Throws bad input only for a file that cannot be read or is empty.
std::vector<PublishedRun> read_published_runs(const std::vector<std::string>& paths);

}  // namespace spillcast
