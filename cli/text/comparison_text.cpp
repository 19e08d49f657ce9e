#include "cli/text/comparison_text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/text/layout.hpp"
#include "traces/captions.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_causes_shown = 8;
/// Of the largest cause. Less is rounding.
constexpr double least_share_shown = 1e-3;

std::string duration_text(Nanoseconds time) {
  return format_duration(to_seconds(time));
}

std::array<std::string_view, 2> names_in(const Comparison& comparison) {
  return compared_names(comparison.predicted.info, comparison.measured.info);
}

std::string capitalised(std::string_view name) {
  return static_cast<char>(name.front() - 'a' + 'A') + std::string(name.substr(1));
}

std::string change_verdict(const Comparison& comparison) {
  const auto names = names_in(comparison);
  const Nanoseconds before = comparison.predicted.window.length();
  const Nanoseconds change = comparison.difference();
  const std::string both =
      fmt::format("{} {}, {} {}", capitalised(names[1]), duration_text(comparison.measured.window.length()),
                  names[0], duration_text(before));
  if (change == 0) return both + ": no faster and no slower.";
  const std::string share =
      before > 0 ? fmt::format(" ({:+.1f}%)", 100 * to_seconds(change) / to_seconds(before)) : "";
  return fmt::format("{}: {} {}{}.", both, duration_text(std::abs(change)), change > 0 ? "slower" : "faster",
                     share);
}

std::string verdict(const Comparison& comparison) {
  if (!compares_as_prediction(comparison.predicted.info, comparison.measured.info))
    return change_verdict(comparison);
  const std::string measured = duration_text(comparison.measured.window.length());
  if (comparison.difference() == 0) return fmt::format("Measured {}, exactly as predicted.", measured);
  const std::string error = std::isfinite(comparison.total_error)
                                ? fmt::format(" (error {:.1f}%)", 100 * comparison.total_error)
                                : "";
  return fmt::format("Measured {}: {} {} than predicted{}.", measured,
                     duration_text(std::abs(comparison.difference())),
                     comparison.difference() > 0 ? "slower" : "faster", error);
}

std::string figures(const Comparison& comparison, const Terminal& terminal) {
  std::vector<TableRow> rows{{"Total"}, {"Compute busy"}, {"Copies busy"}, {"Copy time hidden"}};
  for (const ComparedTrace* side : {&comparison.predicted, &comparison.measured}) {
    rows[0].push_back(duration_text(side->window.length()));
    rows[1].push_back(duration_text(side->summary.compute_busy));
    rows[2].push_back(duration_text(side->summary.copy_busy));
    rows[3].push_back(side->summary.copy_busy > 0 ? percent(side->summary.overlap) : "-");
  }
  // Other programs' lanes do not say which are compute and which are copies.
  const auto is_classified = [](const ComparedTrace& side) {
    return side.summary.compute_busy > 0 || side.summary.copy_busy > 0;
  };
  if (!is_classified(comparison.predicted) && !is_classified(comparison.measured)) rows.resize(1);
  const auto names = names_in(comparison);
  return table({"", capitalised(names[0]), capitalised(names[1])}, std::move(rows), "lrr", terminal, 2);
}

std::string cause_line(double seconds, const std::string& description, const Terminal& terminal) {
  const std::string amount = fmt::format("{}{}", seconds < 0 ? '-' : '+', format_duration(std::abs(seconds)));
  const std::string lead = repeated(" ", std::max(0, 11 - display_width(amount))) +
                           terminal.paint(seconds < 0 ? Ink::green : Ink::red, amount) + "  ";
  return wrapped(shortened(printable(description), 2 * terminal.width), terminal.width, lead);
}

std::string steps_sentence(const Comparison& comparison) {
  if (comparison.steps_unmatched() == 0)
    return fmt::format("Steps matched: all {}.", comparison.steps_matched);
  const auto names = names_in(comparison);
  return fmt::format("Steps matched: {}. Only {}: {}. Only {}: {}.", comparison.steps_matched, names[0],
                     comparison.predicted.steps_unmatched, names[1], comparison.measured.steps_unmatched);
}

}  // namespace

std::string causes_text(const Comparison& comparison, const Terminal& terminal) {
  const std::vector<Cause>& causes = comparison.causes;
  if (causes.empty()) return {};
  std::string text = terminal.paint(Ink::bold, "Where the difference comes from") + '\n';
  std::size_t shown = causes.size() > most_causes_shown ? most_causes_shown - 1 : causes.size();
  const double least = least_share_shown * std::abs(causes.front().seconds);
  while (std::abs(causes[shown - 1].seconds) < least) --shown;
  double rest = 0;
  for (std::size_t rank = 0; rank < causes.size(); ++rank) {
    if (rank < shown) {
      text += cause_line(causes[rank].seconds, causes[rank].description, terminal);
    } else {
      rest += causes[rank].seconds;
    }
  }
  if (shown < causes.size() && std::abs(rest) >= least)
    text += cause_line(
        rest, fmt::format("{} smaller cause{}", causes.size() - shown, causes.size() - shown == 1 ? "" : "s"),
        terminal);
  return text;
}

std::string comparison_text(const Comparison& comparison, const Terminal& terminal) {
  std::string text =
      terminal.paint(Ink::bold, verdict(comparison)) + "\n\n" + figures(comparison, terminal) + '\n';
  if (!comparison.causes.empty()) text += causes_text(comparison, terminal) + '\n';
  text += wrapped(steps_sentence(comparison), terminal.width);
  for (const std::string& note : comparison.notes) text += wrapped(printable(note), terminal.width);
  return text;
}

}  // namespace spillcast
