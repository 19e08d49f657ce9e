#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/plan.hpp"
#include "api/prediction.hpp"
#include "api/progress.hpp"
#include "api/question.hpp"
#include "traces/comparison.hpp"

namespace spillcast {

struct RunOptions {
  /// Prompts, as ids or as text: one that every sequence reads, or one for each. With none, the ids are
  /// seeded random ones.
  std::vector<std::vector<std::int32_t>> tokens;
  std::vector<std::string> texts;
  /// A saved schedule to run in place of the scenario's job and plan.
  std::string schedule;
  /// For scratch files. Empty is $TMPDIR, or else /var/tmp.
  std::string folder;
  /// Files to write. An empty path writes nothing.
  std::string logits;
  std::string trace;
  std::string predicted_trace;
  Progress progress;
  /// Where set, the run follows the plan that this search finds for this machine.
  std::optional<PlanOptions> best;
};

struct RunResult {
  /// If it does not fit, nothing was run and the rest is empty.
  Prediction predicted;
  /// It was stopped early. There are no figures, and the tokens and the trace go as far as it came.
  bool cancelled = false;
  /// "CPU (2 threads, AVX2)"
  std::string device;
  bool random_weights = false;
  /// The prediction used a profile of the machine.
  bool calibrated = false;
  /// Measured, with the keys of a prediction's.
  std::vector<Figure> figures;
  /// The new ids of each sequence, and their text where the prompt was text.
  std::vector<std::vector<std::int32_t>> tokens;
  std::vector<std::string> texts;
  Trace predicted_trace;
  Trace measured_trace;
  Comparison comparison;
  std::vector<std::string> warnings;
};

/// Runs the scenario's schedule on this machine, decoding greedily. Throws `Error` on bad input, before any
/// work, and on a failure.
RunResult run(const Question& question, const RunOptions& options = {});

/// The object that `spillcast run --json` prints.
std::string to_json(const RunResult& result);

}  // namespace spillcast
