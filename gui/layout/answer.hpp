#pragma once

#include <functional>

#include "api/question.hpp"
#include "gui/layout/headline.hpp"

namespace spillcast::gui {

// The slow steps from a request to what the window shows. Any thread may take them.

/// Told what is being done and its share so far. It returns false to cancel.
using AnswerProgress = std::function<bool(const std::string& activity, double share)>;

/// What the window shows.
struct Answer {
  /// Null for a job that does not fit.
  SharedScene scene;
  Headline headline;
  /// For an answer to a scenario.
  std::optional<Prediction> prediction;
  /// The scenario that was predicted, unless it was also run.
  std::vector<Setting> settings;
};

/// A result that later ones are set against.
struct Pin {
  SharedTrace shown;
  /// Empty for a run or a file.
  std::optional<Prediction> prediction;
  std::vector<Setting> settings;
};

/// The newest trace of an answer that has a scene.
Pin pin_of(const Answer& answer);

Answer answer_of(std::vector<Side> sides);
Answer predict_answer(const Question& question, const std::optional<Pin>& pin);
/// Executes the scenario on this machine, and compares that with its prediction.
Answer run_answer(const std::vector<Setting>& settings, const AnswerProgress& progress);
SharedTrace load_trace(const std::string& path, const AnswerProgress& progress);

}  // namespace spillcast::gui
