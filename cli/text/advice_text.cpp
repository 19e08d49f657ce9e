#include "cli/text/advice_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/flags.hpp"
#include "api/wording.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

std::string sentence_text(const Advice& line, const Terminal& terminal) {
  std::string text = bullets({line.sentence}, terminal);
  if (line.settings.empty()) return text;
  return text + "      " + terminal.paint(Ink::cyan, printable(set_flags(line.settings))) + "\n";
}

std::string upgrades_text(const std::vector<Advice>& advice, const Terminal& terminal) {
  std::vector<TableRow> rows;
  std::vector<std::string> useless;
  bool has_tokens = true;
  for (const Advice& line : advice) {
    if (line.change.empty()) continue;
    if (line.speedup < least_speedup) {
      useless.push_back(line.change);
      continue;
    }
    has_tokens = line.tokens_per_s.has_value();
    rows.push_back({printable(line.change), fmt::format("{:.2f}x", line.speedup.value_or(1)),
                    format_number(line.tokens_per_s.value_or(line.samples_per_s.value_or(0))),
                    bottleneck_name(line.bottleneck)});
  }
  std::string text;
  if (!rows.empty()) {
    text = table({"With only", "Speed", has_tokens ? "Tokens/s" : "Samples/s", "Then limited by"},
                 std::move(rows), "lrrl", terminal, 4);
  }
  return useless.empty() ? text : text + bullets({"No gain from " + join(useless, "; ") + "."}, terminal);
}

}  // namespace

std::string advice_text(const std::vector<Advice>& advice, const Terminal& terminal) {
  const auto first_upgrade =
      std::ranges::find_if(advice, [](const Advice& line) { return !line.change.empty(); });
  std::string text;
  for (auto line = advice.begin(); line != advice.end(); ++line) {
    if (line == first_upgrade) text += upgrades_text(advice, terminal);
    if (line->change.empty()) text += sentence_text(*line, terminal);
  }
  return text;
}

}  // namespace spillcast
