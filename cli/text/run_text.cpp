#include "cli/text/run_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "api/measurement.hpp"
#include "base/text.hpp"
#include "cli/text/comparison_text.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_sequences_shown = 4;

/// Line ends stay, since they are part of what the model wrote.
std::string shown_text(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  return join(lines, "\n");
}

std::string continuation_text(const RunResult& result, const std::vector<std::string>& prompts,
                              const Terminal& terminal) {
  std::string out;
  for (std::size_t index = 0; index < std::min(result.tokens.size(), most_sequences_shown); ++index) {
    if (!result.texts.empty()) {
      out += terminal.paint(Ink::dim, shown_text(prompts[index % prompts.size()])) +
             shown_text(result.texts[index]) + "\n";
    } else if (!result.tokens[index].empty()) {
      std::vector<std::string> ids;
      for (const std::int32_t id : result.tokens[index]) ids.push_back(std::to_string(id));
      out += flowed(ids, " ", terminal.width,
                    result.random_weights ? "New tokens, from random weights: " : "New tokens: ");
    }
  }
  if (result.tokens.size() > most_sequences_shown) {
    out += fmt::format("... and {} more sequences (--json has them all)\n",
                       result.tokens.size() - most_sequences_shown);
  }
  return out;
}

/// The mean loss of up to ten runs of steps.
std::string losses_table(const std::vector<double>& losses, const Terminal& terminal) {
  const std::size_t parts = std::min<std::size_t>(losses.size(), 10);
  std::vector<TableRow> rows;
  rows.reserve(parts);
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = losses.size() * part / parts;
    const std::size_t end = losses.size() * (part + 1) / parts;
    const std::span some(&losses[first], end - first);
    rows.push_back({some.size() == 1 ? std::to_string(end) : fmt::format("{} to {}", first + 1, end),
                    fmt::format("{:#.4g}", std::accumulate(some.begin(), some.end(), 0.0) /
                                               static_cast<double>(some.size()))});
  }
  return parts == 0 ? "" : table({"step", "loss"}, std::move(rows), "rr", terminal, 2);
}

std::string samples_text(const SampleResult& done, bool random_weights, const SampleOptions& options,
                         const Terminal& terminal) {
  const std::string source = options.data.empty() ? "random batches" : printable(options.data);
  const char* plural = done.steps == 1 ? "" : "s";
  if (done.trained) {
    std::string out =
        wrapped(fmt::format("Trained for {} step{} on {}.", done.steps, plural, source), terminal.width) +
        losses_table(done.losses, terminal);
    if (done.saved_step > 0)
      return out + wrapped(fmt::format("Saved the weights of step {} in {}.", done.saved_step,
                                       printable(options.save)),
                           terminal.width);
    return out + (options.data.empty() || done.steps == 0
                      ? ""
                      : "The weights were not kept: --save writes them.\n");
  }
  const char* weights = random_weights ? ", with random weights" : "";
  if (done.scored == 0)
    return wrapped(fmt::format("Ran {} forward step{} on {}{}.", done.steps, plural, source, weights),
                   terminal.width);
  return wrapped(fmt::format("Accuracy {:.2f}%: {} of the {} samples of {}{}.",
                             100 * static_cast<double>(done.correct) / static_cast<double>(done.scored),
                             done.correct, done.scored, source, weights),
                 terminal.width);
}

std::string figures_table(const RunResult& result, const Terminal& terminal) {
  std::vector<TableRow> rows;
  for (const auto& [key, label] : {std::pair{"total_s", result.samples ? "One step" : "Whole job"},
                                   {result.samples ? "samples_per_s" : "", "Speed"},
                                   {"first_token_s", "First token after"},
                                   {"prefill_tokens_per_s", "Reading (prefill)"},
                                   {"decode_tokens_per_s", "Writing (decode)"},
                                   {result.samples ? "" : "load_s", "Loading, beforehand"}}) {
    const auto measured = std::ranges::find(result.figures, key, &Figure::key);
    const Figure* predicted = result.predicted.figure(key);
    if (measured == result.figures.end() || predicted == nullptr || predicted->value == 0) continue;
    const auto shown = [&](double value) { return figure_text(measured->key, value); };
    rows.push_back({label, shown(measured->value), shown(predicted->value),
                    fmt::format("{:+.1f}%", 100 * (predicted->value / measured->value - 1))});
  }
  const TraceSummary& measured = result.comparison.measured.summary;
  if (measured.copy_busy > 0) {
    rows.push_back({"Copies hidden", percent(measured.overlap),
                    percent(result.comparison.predicted.summary.overlap), ""});
  }
  return table({"", "measured", "predicted", "error"}, std::move(rows), "lrrr", terminal, 2);
}

}  // namespace

std::string run_text(const RunResult& result, const RunOptions& options, const Terminal& terminal) {
  std::string out = result.samples
                        ? samples_text(*result.samples, result.random_weights, options.samples, terminal)
                        : continuation_text(result, options.texts, terminal);
  out += "\n";
  if (result.cancelled)
    return out + "Stopped before the end. A trace, if one was asked for, holds the steps that ran.\n";
  out += terminal.paint(Ink::bold, "Ran on " + printable(result.device)) + "\n";
  out += wrapped(printable(result.predicted.subject) + ".", terminal.width, "  ");
  out += wrapped(result.predicted.verdict, terminal.width, "  ");
  out += "\n" + figures_table(result, terminal) + "\n" + causes_text(result.comparison, terminal);
  if (!result.calibrated) {
    out += "\n" + wrapped(
                      "The prediction used typical rates, not this machine's. Measure them with `spillcast "
                      "calibrate -o "
                      "box.toml`, then add --set machine.profile=box.toml.",
                      terminal.width);
  }
  return out;
}

}  // namespace spillcast
