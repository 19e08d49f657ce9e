#include "api/validate_runs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <tuple>

#include "api/detail/describe.hpp"
#include "api/detail/score.hpp"
#include "base/files.hpp"

namespace spillcast {
namespace {

/// Closer than this, two measurements could change places by noise alone.
constexpr double distinct_ratio = 1.1;

RunFigure compared(const MeasuredFigure& measured, const RunRow& row) {
  const auto figure = std::ranges::find(row.predicted, measured.key, &Figure::key);
  if (!row.fits || figure == row.predicted.end()) return {measured.key, measured.value, {}, 1};
  return {measured.key, measured.value, figure->value, std::abs(figure->value / measured.value - 1),
          figure->low <= measured.value && measured.value <= figure->high};
}

RunRow row_of(const PublishedRun& run, const RunPrediction& prediction) {
  RunRow row{run.file,
             run.line,
             run.id,
             run.machine,
             run.family,
             run.engine,
             run.model,
             run.grade,
             prediction.problem,
             prediction.fits,
             prediction.bottleneck,
             to_figures(prediction.figures)};
  if (!row.problem.empty() && !row.problem.starts_with(run.file)) {
    row.problem = fmt::format("{}, line {}: {}", run.file, run.line, row.problem);
  }
  for (const MeasuredFigure& measured : run.measured) row.measured.push_back(compared(measured, row));
  return row;
}

/// One score for each value of `key`, or one of all the rows if it is null.
std::vector<Score> run_scores_by(const std::vector<RunRow>& rows, const std::string RunRow::*key) {
  std::map<std::string, std::vector<GroupedError>> sets;
  std::map<std::string, std::size_t> counts;
  if (key == nullptr) sets[""] = {};
  for (const RunRow& row : rows) {
    if (!row.scored()) continue;
    const std::string name = key == nullptr ? "" : row.*key;
    ++counts[name];
    for (const RunFigure& figure : row.measured) sets[name].push_back({row.machine, figure.error});
  }
  std::vector<Score> scores = scores_of(sets);
  for (Score& score : scores) score.rows = counts[score.name];
  return scores;
}

void score_ranges_and_order(RunValidation& validation) {
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<const RunFigure*>> comparable;
  double figures = 0;
  for (const RunRow& row : validation.rows) {
    if (!row.scored()) continue;
    for (const RunFigure& figure : row.measured) {
      ++figures;
      validation.in_range += figure.in_range ? 1 : 0;
      comparable[{row.machine, row.model, figure.key}].push_back(&figure);
    }
  }
  validation.in_range /= figures;
  for (const auto& [key, members] : comparable) {
    for (const RunFigure* larger : members) {
      for (const RunFigure* smaller : members) {
        if (larger->measured <= distinct_ratio * smaller->measured) continue;
        ++validation.pairs;
        validation.pairs_in_order += smaller->predicted && larger->predicted > smaller->predicted ? 1 : 0;
      }
    }
  }
}

Value to_value(const RunRow& row) {
  Value object = Value::object();
  object.set("id", row.id).set("file", row.file).set("line", row.line).set("machine_id", row.machine);
  object.set("family", row.family).set("engine", row.engine).set("model", row.model).set("grade", row.grade);
  Value measured = Value::object();
  Value errors = Value::object();
  for (const RunFigure& figure : row.measured) {
    measured.set(figure.key, figure.measured);
    errors.set(figure.key, figure.error);
  }
  object.set("scored", row.scored()).set("measured", std::move(measured));
  if (!row.problem.empty()) return object.set("predicted", {}).set("problem", row.problem);
  Value predicted = Value::object();
  Value ranges = Value::object();
  for (const auto& [key, value, low, high] : row.predicted) {
    predicted.set(key, value);
    ranges.set(key, Value::list().push(low).push(high));
  }
  object.set("predicted", std::move(predicted))
      .set("range", std::move(ranges))
      .set("errors", std::move(errors));
  return object.set("fits", row.fits).set("bottleneck", row.fits ? Value(row.bottleneck) : Value());
}

}  // namespace

RunValidation score_runs(const std::vector<PublishedRun>& runs,
                         const std::vector<RunPrediction>& predictions) {
  RunValidation validation;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    validation.rows.push_back(row_of(runs[index], predictions[index]));
  }
  validation.overall = run_scores_by(validation.rows, nullptr).front();
  validation.by_family = run_scores_by(validation.rows, &RunRow::family);
  validation.by_engine = run_scores_by(validation.rows, &RunRow::engine);
  validation.by_machine = run_scores_by(validation.rows, &RunRow::machine);
  score_ranges_and_order(validation);
  return validation;
}

bool holds_runs(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".jsonl") || name.ends_with(".json") || name.ends_with(".ndjson")) return true;
  // A pipe can be opened and read only once.
  if (std::error_code absent; std::filesystem::is_fifo(path, absent)) return false;
  std::array<char, 16> start{};
  const ssize_t count = ::pread(open_for_reading(path).get(), start.data(), start.size(), 0);
  return count > 0 && std::ranges::count(start, '{') > 0;
}

RunValidation validate_runs(const std::vector<std::string>& paths) {
  if (paths.empty()) throw bad_input("", "there is nothing to validate", "Name a file of runs.");
  const std::vector<PublishedRun> runs = read_published_runs(paths);
  RunValidation validation = score_runs(runs, predict_runs(runs));
  if (std::ranges::none_of(validation.rows, [](const RunRow& row) { return row.problem.empty(); })) {
    throw bad_input("", validation.rows.front().problem, "No other row can be predicted either.");
  }
  return validation;
}

std::string to_json(const RunValidation& validation) {
  Value rows = Value::list();
  Value not_fitting = Value::list();
  std::size_t unreadable = 0;
  for (const RunRow& row : validation.rows) {
    rows.push(to_value(row));
    unreadable += row.problem.empty() ? 0 : 1;
    if (row.problem.empty() && !row.fits) not_fitting.push(row.id);
  }
  Value report = Value::object();
  report.set("version", 1);
  add_figures(validation.overall, report);
  report.set("rows_unreadable", unreadable)
      .set("in_range", validation.in_range)
      .set("pairs", validation.pairs);
  report.set("pairs_in_order", validation.pairs_in_order).set("said_not_to_fit", std::move(not_fitting));
  report.set("by_family", to_value(validation.by_family)).set("by_engine", to_value(validation.by_engine));
  return to_json(report.set("by_machine", to_value(validation.by_machine)).set("rows", std::move(rows)));
}

}  // namespace spillcast
