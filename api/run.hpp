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

/// For a network of samples, such as a CNN.
struct SampleOptions {
  /// .npy files, which are streamed. With none, the batches are seeded random ones.
  std::string data;
  std::string labels;
  bool shuffle = false;
  /// A safetensors file of weights to start from. With none they are an ONNX file's own, or seeded ones.
  std::string weights;
  std::uint64_t seed = 0;
  /// Optimizer steps, or batches of a forward job. Unset is one epoch, or a few random batches.
  std::optional<std::int64_t> steps;
  /// Where training saves its weights: at the end, when it is stopped, and every `save_every` steps, or
  /// every minute if that is 0.
  std::string save;
  std::int64_t save_every = 0;

  bool operator==(const SampleOptions&) const = default;
};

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
  SampleOptions samples;
};

/// What a network of samples did.
struct SampleResult {
  bool trained = false;
  /// Optimizer steps, or batches of a forward job.
  std::int64_t steps = 0;
  /// The mean cross-entropy of each step's samples, before its update. Empty for a forward job with no
  /// labels.
  std::vector<double> losses;
  /// Of a forward job: how many samples with labels it saw, and how many of them it got right.
  std::int64_t scored = 0;
  std::int64_t correct = 0;
  /// The step whose weights the saved file holds, or 0.
  std::int64_t saved_step = 0;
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
  /// Measured, with the keys of a prediction's. For a network of samples, of the mean step after the first.
  std::vector<Figure> figures;
  /// The new ids of each sequence, and their text where the prompt was text.
  std::vector<std::vector<std::int32_t>> tokens;
  std::vector<std::string> texts;
  /// Unset for a language model.
  std::optional<SampleResult> samples;
  Trace predicted_trace;
  Trace measured_trace;
  Comparison comparison;
  std::vector<std::string> warnings;
};

/// Runs the scenario's schedule on this machine. Decoding is greedy. Throws `Error` on bad input, before any
/// work, and on a failure.
RunResult run(const Question& question, const RunOptions& options = {});

/// The object that `spillcast run --json` prints.
std::string to_json(const RunResult& result);

}  // namespace spillcast
