#include "api/predict.hpp"

#include "base/error.hpp"
#include "cli/heap.hpp"
#include "cli/plan_options.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/prediction_text.hpp"

namespace spillcast {
namespace {

int run_predict(const Arguments& arguments) {
  prepare_short_lived_heap();
  std::vector<UserFigure> measurements;
  for (const std::string& text : arguments.values("--measured"))
    measurements.push_back(parse_measurement(text));
  const Question question = question_of(arguments);
  const std::optional<PlanOptions> search = best_options_of(arguments);
  const PredictOutputs outputs{arguments.path("--trace"), arguments.path("--schedule")};
  const Prediction prediction = search ? predict_best(question, *search, outputs, measurements)
                                       : predict(question, outputs, measurements);
  for (const std::string& warning : prediction.warnings) print_warning(warning);
  print(arguments.json() ? to_json(prediction) + "\n" : prediction_text(prediction, standard_output()));
  return prediction.fits ? 0 : static_cast<int>(ErrorKind::does_not_fit);
}

}  // namespace

Command predict_command() {
  return {"predict", "Say whether a job fits, how fast it runs and what limits it",
          "spillcast predict --model opt-175b --gpu rtx-4090 --ram 512GiB --prompt 512 --output 32",
          scenario_options(with_best_options(
              {{"--trace", "OUT", "Write the predicted timeline, which Perfetto opens"},
               {"--schedule", "OUT", "Write the schedule as JSON"},
               {"--measured", "FIGURE=VALUE", "Say whether your own figure is normal, and if not why"}})),
          run_predict};
}

}  // namespace spillcast
