#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/prediction.hpp"
#include "api/progress.hpp"
#include "api/question.hpp"

namespace spillcast {

/// `latency` ends the job soonest. `throughput` does the most sequences a second, and chooses the batch too.
enum class Goal : std::uint8_t { latency, throughput };

struct PlanOptions {
  Goal goal = Goal::latency;
  /// Searches only what that program can do. Empty is the scenario's own engine, if it has one.
  std::string engine;
  /// Bytes to leave free on each GPU and in RAM. Empty is 512 MiB, less on a small GPU, and 0 within a
  /// budget.
  std::optional<std::int64_t> margin;
  /// Keys such as "plan.prefetch" that stay as the question has them. All other `plan` keys are searched.
  std::vector<std::string> keep;
  /// Tokens a second, or samples for a job without tokens. The advice gives a machine that reaches it.
  std::optional<double> target;
  /// Advice takes a search for each of its lines.
  bool advise = true;
  /// Stopping makes the call throw an `Error` of kind `cancelled`.
  Progress progress;
};

/// One way to run the job.
struct PlanChoice {
  /// "Stream the spilled weights to the GPU"
  std::string kind;
  /// Why it ranks where it does, in a sentence or two.
  std::string reason;
  Prediction prediction;
  /// Whole, with no file: `predict` gives `prediction` again.
  Question scenario;
  /// Those of its settings that the search chose.
  std::vector<Setting> chosen;
  /// For an engine: its command line or configuration, ready to paste.
  std::string command;
};

/// What one change to the machine or the model would bring, found by planning again with it.
struct Advice {
  /// "weights", "link", "ram_size"...
  std::string subject;
  std::string sentence;
  /// The change. Empty for a line that only explains.
  std::vector<Setting> settings;
  /// The best plan's speed with the change over its speed without. Empty where either does not fit.
  std::optional<double> speedup;
  /// Of the best plan with the change.
  std::optional<double> tokens_per_s;
  std::string bottleneck;
  std::optional<double> samples_per_s;
  /// For a single upgrade, its name in a table: "128 GiB of RAM".
  std::string change;
};

struct PlanResult {
  Goal goal = Goal::latency;
  std::int64_t margin = 0;
  /// If nothing fits, the nearest miss, whose `prediction.remedies` start with the smallest change that
  /// would.
  PlanChoice best;
  /// The best of each other kind, the fastest first.
  std::vector<PlanChoice> alternatives;
  std::vector<Advice> advice;
  /// How many plans were looked at, and how many of those were simulated.
  std::int64_t considered = 0;
  std::int64_t simulated = 0;
  std::vector<std::string> warnings;
};

/// Throws `Error` on bad input. That nothing fits is an answer, not an error.
PlanResult plan(const Question& question, const PlanOptions& options = {});

/// What `--best` does: the whole question with the best plan in it, or with its own if none fits.
Question with_best_plan(const Question& question, const PlanOptions& options = {});

/// The object that `spillcast plan --json` prints.
std::string to_json(const PlanResult& result);

// The rest is not installed.

/// A smaller `Advice::speedup` is called no gain.
inline constexpr double least_speedup = 1.02;

}  // namespace spillcast
