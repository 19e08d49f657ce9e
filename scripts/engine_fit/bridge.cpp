// Lets scripts/fit_engines.py predict and score published runs with trial constants. Each function returns
// text that lasts until the next call.

#include <cstring>

#include "api/detail/score.hpp"
#include "base/parallel.hpp"

namespace spillcast {
namespace {

std::vector<PublishedRun> runs;
/// Each run's latest.
std::vector<RunPrediction> predictions;

const char* kept(std::string text) {
  static std::string latest;
  latest = std::move(text);
  return latest.c_str();
}

Value constants_value() {
  Value constants = Value::list();
  for (const EngineConstant& constant : engine_constant_table) {
    Value entry = Value::object();
    entry.set("name", constant.name).set("meaning", constant.meaning).set("prior", constant.prior());
    constants.push(entry.set("lowest", constant.lowest).set("highest", constant.highest));
  }
  return constants;
}

Value to_value(const PublishedRun& run, const RunPrediction& prediction) {
  Value figures = Value::list();
  for (std::size_t index = 0; index < prediction.accounts.size(); ++index) {
    const auto& [key, measured] = run.measured[index];
    const Account& account = prediction.accounts[index];
    Value shares = Value::list();
    for (const double seconds : account.critical.values) shares.push(seconds / account.seconds);
    const double ratio = find_figure(prediction.figures, key, "").value / measured;
    figures.push(Value::object().set("key", key).set("ratio", ratio).set("shares", std::move(shares)));
  }
  return figures;
}

}  // namespace

extern "C" {

/// `paths` has one on each line. Gives the constants' table and the resources' names, or an error.
const char* load_runs(const char* paths) {
  try {
    const std::vector<std::string_view> names = split(paths, '\n');
    runs = read_published_runs({names.begin(), names.end()});
  } catch (const Error& error) {
    return kept(to_json(Value::object().set("error", error.what())));
  }
  predictions = predict_runs(runs);
  Value resources = Value::list();
  for (const std::string_view name : names_of(Resource{})) resources.push(name);
  return kept(to_json(Value::object().set("constants", constants_value()).set("resources", resources)));
}

/// For each of `rows`, its measured figures with predicted over measured. `constants` follow their table, and
/// `scatter` the members of `Scatter`.
const char* predict_rows(const double* constants, const double* scatter, const long* rows, long count) {
  Scatter ranges;
  std::memcpy(static_cast<void*>(&ranges), scatter, sizeof ranges);
  for_each_index(count, [&](std::size_t index) {
    const PublishedRun& run = runs[rows[index]];
    if (!run.situation) return;
    Situation trial = *run.situation;
    const double* value = constants;
    for (const EngineConstant& constant : engine_constant_table)
      trial.built.machine.engine.*constant.member = *value++;
    predictions[rows[index]] = predict_run(run, trial, ranges);
  });
  Value figures = Value::list();
  for (const long row : std::span(rows, count)) figures.push(to_value(runs[row], predictions[row]));
  return kept(to_json(figures, 0));
}

/// What `spillcast validate --json` would print for the latest predictions.
const char* score() {
  return kept(to_json(score_runs(runs, predictions)));
}

const char* plot(const char* title) {
  return kept(to_svg(score_runs(runs, predictions), title));
}
}

}  // namespace spillcast
