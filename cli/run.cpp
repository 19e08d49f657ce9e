#include "api/run.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>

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

SampleOptions sample_options(const Arguments& arguments) {
  return {.data = arguments.path("--data"),
          .labels = arguments.path("--labels"),
          .shuffle = arguments.has("--shuffle"),
          .weights = arguments.path("--from"),
          .seed = static_cast<std::uint64_t>(arguments.count("--seed", 0).value_or(0)),
          .steps = arguments.count("--steps", 1),
          .save = arguments.path("--save"),
          .save_every = arguments.count("--save-every", 1).value_or(0)};
}

/// A log has no room for a bar, so it gets a line with the loss every few seconds.
Progress with_logged_loss(Progress progress, const ProgressBar& bar) {
  if (bar.enabled()) return progress;
  using Clock = std::chrono::steady_clock;
  return [shown = std::move(progress), last = std::string(), due = Clock::now()](
             double done, std::string_view stage) mutable {
    if (stage.find(", loss ") != std::string_view::npos && stage != last && Clock::now() >= due) {
      last = stage;
      due = Clock::now() + std::chrono::seconds(5);
      print_note(last);
    }
    return shown(done, stage);
  };
}

int run_run(const Arguments& arguments) {
  ProgressBar bar;
  RunOptions options{.texts = arguments.values("--text"),
                     .schedule = arguments.path("--schedule"),
                     .folder = arguments.value("--dir"),
                     .logits = arguments.path("--logits"),
                     .trace = arguments.path("--trace"),
                     .predicted_trace = arguments.path("--predicted-trace"),
                     .progress = with_logged_loss(interruptible_progress(bar), bar),
                     .samples = sample_options(arguments)};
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
    print(result.predicted.fits ? run_text(result, options, terminal)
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
               {"--data", "X.npy", "A CNN's samples, streamed from disk (default: random ones)"},
               {"--labels", "Y.npy", "Their classes, to train on or to score"},
               {"--steps", "N", "Optimizer steps to train for (default: one epoch)"},
               {"--shuffle", "", "Take each epoch's samples in a new order"},
               {"--seed", "N", "For that order, and for random weights and batches"},
               {"--from", "IN.safetensors", "Start from these weights"},
               {"--save", "OUT.safetensors", "Write the trained weights, each minute and at the end"},
               {"--save-every", "N", "Write them every N steps instead"},
               {"--dir", "DIR", "Where scratch files go (default: $TMPDIR or /var/tmp)"},
               {"--logits", "OUT.npy", "Write the logits of the prompt's last token, or of each sample"},
               {"--trace", "OUT", "Write the measured timeline"},
               {"--predicted-trace", "OUT", "Write the predicted timeline"},
               {"--schedule", "IN", "Run a schedule that `predict --schedule` wrote"}})),
          run_run};
}

}  // namespace spillcast
