#include "cli/text/run_text.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::string figures_table(const RunResult& result, const Terminal& terminal) {
  std::vector<TableRow> rows;
  for (const auto& [key, label] : {std::pair{"total_s", "Whole job"},
                                   {"first_token_s", "First token after"},
                                   {"prefill_tokens_per_s", "Reading (prefill)"},
                                   {"decode_tokens_per_s", "Writing (decode)"},
                                   {"load_s", "Loading, beforehand"}}) {
    const auto measured = std::ranges::find(result.figures, key, &Figure::key);
    const Figure* predicted = result.predicted.figure(key);
    if (measured == result.figures.end() || predicted == nullptr || predicted->value == 0) continue;
    const auto shown = [&](double value) {
      return measured->key.ends_with("per_s") ? format_number(value) + " tokens/s" : format_duration(value);
    };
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

std::string run_text(const RunResult& result, const std::vector<std::string>& prompts,
                     const Terminal& terminal) {
  std::string out = continuation_text(result, prompts, terminal) + "\n";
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
