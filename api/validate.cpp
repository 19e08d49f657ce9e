#include "api/validate.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "api/detail/score.hpp"
#include "profiler/kernel_score/timing_overhead.hpp"

namespace spillcast {
namespace {

void add_kernel_table(const std::string& path, Validation& validation) {
  const std::vector<KernelTiming> timings = read_kernel_timings(path);
  if (timings.empty()) throw bad_input(path, "the table has no rows", "Add one timing per row.");
  const std::map<std::string, double> overheads = fit_timing_overheads(timings);
  if (overheads.empty()) throw bad_input("", timings[0].problem, "No other row can be read either.");
  for (const auto& [source, seconds] : overheads) validation.overheads.push_back({path, source, seconds});

  for (const KernelTiming& timing : timings) {
    KernelRow& row = validation.kernels.emplace_back(KernelRow{path, timing.line, timing.problem});
    if (!timing.problem.empty()) continue;
    row.gpu = timing.gpu.name;
    row.type = timing.type;
    row.sizes = timing.sizes;
    row.source = timing.source;
    row.predicted_s = modelled_seconds(timing) + overheads.at(timing.source);
    row.measured_s = timing.seconds;
    row.error = std::abs(row.predicted_s / row.measured_s - 1);
  }
}

/// One score for each value of `key`, or one of all the rows if it is null.
std::vector<Score> scores_by(const std::vector<KernelRow>& rows, const std::string KernelRow::*key) {
  std::map<std::string, std::vector<GroupedError>> sets;
  for (const KernelRow& row : rows) {
    if (row.problem.empty()) sets[key == nullptr ? "" : row.*key].push_back({row.gpu, row.error});
  }
  return scores_of(sets);
}

Value to_value(const KernelRow& row) {
  Value object = Value::object();
  object.set("file", row.file).set("line", row.line);
  if (row.problem.empty()) {
    object.set("gpu", row.gpu).set("type", row.type).set("sizes", row.sizes).set("source", row.source);
    object.set("predicted", row.predicted_s).set("measured", row.measured_s).set("error", row.error);
  } else {
    object.set("predicted", {}).set("measured", {}).set("problem", row.problem);
  }
  return object;
}

}  // namespace

Validation validate(const std::vector<std::string>& paths) {
  if (paths.empty()) throw bad_input("", "there is nothing to validate", "Name a table of timings.");
  Validation validation;
  for (const std::string& path : paths) add_kernel_table(path, validation);
  validation.overall = scores_by(validation.kernels, nullptr).front();
  validation.by_gpu = scores_by(validation.kernels, &KernelRow::gpu);
  validation.by_type = scores_by(validation.kernels, &KernelRow::type);
  return validation;
}

std::string to_json(const Validation& validation) {
  Value overheads = Value::list();
  for (const auto& [file, source, seconds] : validation.overheads) {
    overheads.push(Value::object().set("file", file).set("source", source).set("seconds", seconds));
  }
  Value rows = Value::list();
  for (const KernelRow& row : validation.kernels) rows.push(to_value(row));

  Value report = Value::object();
  report.set("version", 1);
  add_figures(validation.overall, report);
  report.set("rows_unreadable", validation.kernels.size() - validation.overall.rows);
  report.set("by_gpu", to_value(validation.by_gpu)).set("by_type", to_value(validation.by_type));
  report.set("overheads", std::move(overheads)).set("rows", std::move(rows));
  return to_json(report);
}

}  // namespace spillcast
