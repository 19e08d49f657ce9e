#include "gui/layout/answer.hpp"

#include <algorithm>

#include "api/predict.hpp"
#include "api/run.hpp"
#include "gui/layout/inputs.hpp"
#include "traces/trace_file.hpp"

namespace spillcast::gui {
namespace {

/// Several passes through the largest models, and few enough that a change shows at once.
constexpr std::int64_t what_if_steps = 12'000;

}  // namespace

Pin pin_of(const Answer& answer) {
  const SharedTrace& shown = answer.scene->sides.back().shown;
  const bool predicted = shown->trace.info().origin == TraceOrigin::predicted;
  return {shown, predicted ? answer.prediction : std::nullopt, answer.settings};
}

Answer answer_of(std::vector<Side> sides) {
  const SharedScene scene = make_scene(std::move(sides));
  return {scene, headline_of(*scene)};
}

Answer predict_answer(const Question& question, const std::optional<Pin>& pin) {
  // A run or a file is worth matching to its end.
  const std::int64_t steps = pin && !pin->prediction ? pin->shown->trace.span_count() : 0;
  TracedPrediction traced = predict_with_trace(question, std::max(steps, what_if_steps));
  const Prediction* pinned = pin && pin->prediction ? &*pin->prediction : nullptr;
  Answer answer{.prediction = std::move(traced.prediction), .settings = to_settings(question)};
  if (answer.prediction->fits) {
    std::vector<Side> sides;
    const bool two_predictions = pin && pin->shown->trace.info().origin == TraceOrigin::predicted;
    if (pin) sides.push_back({pin->shown, two_predictions ? "Pinned" : ""});
    sides.push_back({show_trace(std::move(traced.trace)), two_predictions ? "Current" : ""});
    answer.scene = make_scene(std::move(sides));
  }
  answer.headline = answer.scene && pin && pinned == nullptr
                        ? headline_of(*answer.scene)
                        : headline_of(*answer.prediction, pinned, answer.scene.get());
  if (pinned != nullptr) {
    const std::string changes = describe_changes(pin->settings, answer.settings);
    answer.headline.subtitle =
        changes.empty() ? "Pinned. Change a setting to compare." : "Simulated: " + changes;
  }
  return answer;
}

Answer run_answer(const std::vector<Setting>& settings, const AnswerProgress& progress) {
  const auto report = [&](double done, std::string_view stage) { return progress(std::string(stage), done); };
  RunResult result = run({.settings = settings}, {.progress = report});
  if (!result.predicted.fits)
    throw Error(ErrorKind::does_not_fit, "Nothing was run", result.predicted.verdict, "");
  if (result.cancelled) throw Error(ErrorKind::cancelled, "", "the run was cancelled", "");
  Answer answer = answer_of(
      {{show_trace(std::move(result.predicted_trace))}, {show_trace(std::move(result.measured_trace))}});
  if (result.random_weights) answer.headline.subtitle += ", random weights";
  if (!result.calibrated) answer.headline.subtitle += ", not calibrated";
  answer.prediction = std::move(result.predicted);
  answer.prediction->warnings = std::move(result.warnings);
  return answer;
}

SharedTrace load_trace(const std::string& path, const AnswerProgress& progress) {
  const std::string bare = path.substr(0, path.find_last_not_of('/') + 1);
  const std::string name = bare.substr(bare.rfind('/') + 1);
  Trace trace = read_trace(path, [&](double share) { return progress("Reading " + name, share); });
  if (!progress("Laying out " + name, 0)) throw Error(ErrorKind::cancelled, path, "cancelled", "");
  if (trace.info().title.empty()) trace.info().title = name;
  return show_trace(std::move(trace));
}

}  // namespace spillcast::gui
