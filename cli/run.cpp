#include "api/run.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/interrupt.hpp"
#include "cli/plan_options.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/prediction_text.hpp"
#include "cli/text/run_text.hpp"

namespace spillcast {
namespace {

/// "1,2,3", "1 2 3" or "[1, 2, 3]".
std::vector<std::int32_t> parse_ids(std::string text) {
  std::ranges::replace_if(
      text, [](char letter) { return std::string_view(" []\n\t").find(letter) != std::string_view::npos; },
      ',');
  std::vector<std::int32_t> ids;
  for (const std::string_view word : split(text, ',')) {
    if (word.empty()) continue;
    const auto [rest, error] = std::from_chars(word.begin(), word.end(), ids.emplace_back());
    if (error != std::errc{} || rest != word.end()) {
      throw bad_input("--tokens", in_quotes(word) + " is not a token id",
                      "Give whole numbers, such as --tokens 1,2,3.");
    }
  }
  return ids;
}

int run_run(const Arguments& arguments) {
  ProgressBar bar;
  RunOptions options{.texts = arguments.values("--text"),
                     .schedule = arguments.value("--schedule"),
                     .folder = arguments.value("--dir"),
                     .logits = arguments.value("--logits"),
                     .trace = arguments.value("--trace"),
                     .predicted_trace = arguments.value("--predicted-trace"),
                     .progress = interruptible_progress(bar)};
  options.best = best_options_of(arguments);
  for (const std::string& list : arguments.values("--tokens")) {
    for (const std::string_view prompt : split(list, ';'))
      options.tokens.push_back(parse_ids(std::string(prompt)));
  }
  const RunResult result = run(question_of(arguments), options);
  bar.clear();
  for (const std::string& warning : result.warnings) print_warning(warning);
  const Terminal terminal = standard_output();
  if (arguments.json()) {
    print(to_json(result) + "\n");
  } else {
    print(result.predicted.fits ? run_text(result, options.texts, terminal)
                                : prediction_text(result.predicted, terminal));
  }
  if (!result.predicted.fits) return static_cast<int>(ErrorKind::does_not_fit);
  return result.cancelled ? static_cast<int>(ErrorKind::cancelled) : 0;
}

}  // namespace

Command run_command() {
  return {"run", "Run a job for real, and set what was measured beside the prediction",
          "spillcast run --model ./gpt2 --budget 200MiB --text \"The capital of France is\"",
          scenario_options(with_best_options(
              {{"--text", "TEXT", "The prompt; repeat it for a batch"},
               {"--tokens", "1,2,3", "The prompt as token ids; repeat it for a batch"},
               {"--dir", "DIR", "Where scratch files go (default: $TMPDIR or /var/tmp)"},
               {"--logits", "OUT.npy", "Write the logits after the last token of the prompt"},
               {"--trace", "OUT", "Write the measured timeline"},
               {"--predicted-trace", "OUT", "Write the predicted timeline"},
               {"--schedule", "IN", "Run a schedule that `predict --schedule` wrote"}})),
          run_run};
}

}  // namespace spillcast
