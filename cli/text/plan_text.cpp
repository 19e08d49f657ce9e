#include "cli/text/plan_text.hpp"

#include "api/flags.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/advice_text.hpp"
#include "cli/text/layout.hpp"
#include "cli/text/prediction_text.hpp"

namespace spillcast {
namespace {

/// Never broken, so that it can be pasted.
std::string to_paste(const PlanChoice& choice, std::string_view indent, const Terminal& terminal) {
  const std::string pasted = choice.command.empty() ? set_flags(choice.chosen) : choice.command;
  std::string text;
  for (const std::string_view line : split(pasted, '\n')) {
    if (!line.empty()) text += std::string(indent) + terminal.paint(Ink::cyan, printable(line)) + "\n";
  }
  return text;
}

/// The figure that the goal is about.
std::string score_text(const Prediction& prediction, Goal goal) {
  if (goal == Goal::latency) return format_duration(prediction.figure("total_s")->value);
  const Figure* tokens = prediction.figure("tokens_per_s");
  if (tokens != nullptr && tokens->value > 0) return format_number(tokens->value) + " tokens/s";
  return format_number(prediction.figure("samples_per_s")->value) + " samples/s";
}

std::string choice_text(const PlanChoice& choice, Goal goal, bool listed, const Terminal& terminal) {
  const std::string title = printable(choice.kind) + ": " + score_text(choice.prediction, goal) + ".";
  return wrapped(title + " " + printable(choice.reason), terminal.width, listed ? "  • " : "  ") +
         to_paste(choice, "      ", terminal);
}

std::string alternatives_text(const PlanResult& result, const Terminal& terminal) {
  std::string text;
  for (const PlanChoice& choice : result.alternatives)
    text += choice_text(choice, result.goal, true, terminal);
  return text;
}

std::string search_text(const PlanResult& result) {
  std::string text = result.goal == Goal::latency ? "for latency" : "for throughput";
  if (result.margin > 0) text += ", leaving " + format_size(result.margin) + " free (--margin)";
  return text;
}

}  // namespace

std::string plan_text(const PlanResult& result, const Terminal& terminal) {
  const Prediction& best = result.best.prediction;
  const std::string advice = section("What to change", advice_text(result.advice, terminal), terminal);
  if (!best.fits) {
    return wrapped(printable(result.best.reason), terminal.width) + "\n" + prediction_text(best, terminal) +
           advice;
  }
  return headline(best, terminal) +
         section("Best plan", choice_text(result.best, result.goal, false, terminal), terminal,
                 search_text(result)) +
         speed_sections(best, terminal) +
         section("Other plans", alternatives_text(result, terminal), terminal) + advice +
         caveat_sections(best, terminal);
}

}  // namespace spillcast
