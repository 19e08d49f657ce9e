#include "cli/text/prediction_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"
#include "cli/text/memory_bars.hpp"
#include "cli/text/sketch_text.hpp"

namespace spillcast {
namespace {

struct Wording {
  std::string_view key;
  std::string_view label;
  /// Of a rate. Empty for a time.
  std::string_view unit = {};
};

constexpr std::array<Wording, 7> speed_figures{{{"decode_tokens_per_s", "Writing (decode)", "tokens/s"},
                                                {"prefill_tokens_per_s", "Reading (prefill)", "tokens/s"},
                                                {"first_token_s", "First token after"},
                                                {"total_s", "Whole job"},
                                                {"tokens_per_s", "Overall", "tokens/s"},
                                                {"samples_per_s", "Samples", "samples/s"},
                                                {"load_s", "Loading, beforehand"}}};

constexpr std::array<Wording, 8> resources{{{"gpu_compute", "GPU arithmetic"},
                                            {"gpu_memory", "GPU memory bandwidth"},
                                            {"link", "Link to the GPU"},
                                            {"ram", "RAM bandwidth"},
                                            {"cpu_compute", "CPU arithmetic"},
                                            {"disk", "Disk"},
                                            {"launch", "Launching kernels"},
                                            {"network", "Network"}}};

std::string resource_label(const std::string& key) {
  const auto* known = std::ranges::find(resources, key, &Wording::key);
  return known == resources.end() ? printable(key) : std::string(known->label);
}

std::string with_unit(double value, const Wording& wording) {
  return wording.unit.empty() ? format_duration(value)
                              : format_number(value) + " " + std::string(wording.unit);
}

/// "12.0 to 15.5 s": a unit that both ends have is said once.
std::string range_text(const Figure& figure, const Wording& wording) {
  std::string low = with_unit(figure.low, wording);
  const std::string high = with_unit(figure.high, wording);
  if (low == high) return "";
  if (low.ends_with(high.substr(high.find(' ')))) low.resize(low.find(' '));
  return "likely " + low + " to " + (wording.unit.empty() ? high : format_number(figure.high));
}

TableRow figure_row(const Figure& figure, const Wording& wording, Ink ink, const Terminal& terminal) {
  // Numbers line up on their right, and units on their left.
  const std::string value = with_unit(figure.value, wording);
  const std::size_t space = value.find(' ');
  return {std::string(wording.label),
          terminal.paint(ink, value.substr(0, space) + padded(value.substr(space), 10)),
          terminal.paint(Ink::dim, range_text(figure, wording))};
}

std::string speed_text(const Prediction& prediction, const Terminal& terminal) {
  const Figure* decode = prediction.figure("decode_tokens_per_s");
  const bool generates = decode != nullptr || prediction.figure("prefill_tokens_per_s") != nullptr;
  std::vector<TableRow> rows;
  for (Wording wording : speed_figures) {
    if (wording.key == "total_s" && prediction.figure("activation_bytes") != nullptr)
      wording.label = "One step";
    const Figure* figure = prediction.figure(std::string(wording.key));
    if (figure == nullptr || figure->value == 0 || (generates && wording.key == "samples_per_s")) continue;
    rows.push_back(figure_row(*figure, wording, rows.empty() ? Ink::bold : Ink::plain, terminal));
    // A small fraction of a token says less than the wait for one.
    if (figure == decode && decode->value < 1 && decode->low > 0) {
      const Figure* samples = prediction.figure("samples_per_s");
      const double batch = samples == nullptr ? 1 : samples->value * prediction.figure("total_s")->value;
      const Figure wait{"", batch / decode->value, batch / decode->high, batch / decode->low};
      rows.push_back(figure_row(wait, {"", "  a token every"}, Ink::plain, terminal));
    }
  }
  return table(rows, "lr", 2);
}

std::string measured_text(const Prediction& prediction, const Terminal& terminal) {
  std::string text;
  for (const MeasuredVerdict& verdict : prediction.measured) {
    text += wrapped(printable(verdict.sentence), terminal.width, "  ");
    if (!verdict.causes.empty()) text += "  The likeliest causes, each simulated:\n";
    for (const LikelyCause& cause : verdict.causes) {
      text += wrapped(cause.description + ": that gives " + figure_text(verdict.key, cause.predicted) + ". " +
                          cause.check,
                      terminal.width, "  • ");
    }
  }
  return text;
}

std::string ranges_text(const Prediction& prediction, const Terminal& terminal) {
  if (prediction.range_basis.empty()) return "";
  const std::string fact =
      prediction.narrowing_fact.empty() ? "" : " What would narrow them most: " + prediction.narrowing_fact;
  return wrapped(prediction.range_basis + fact, terminal.width, "  ");
}

std::string memory_text(const Prediction& prediction, const Terminal& terminal) {
  std::string text = memory_bars(prediction.memory, terminal);
  if (const Figure* context = prediction.figure("max_context"); context != nullptr && context->value >= 1) {
    const std::string tokens =
        context->value < 1000 ? std::to_string(std::lround(context->value)) : format_number(context->value);
    text +=
        wrapped("With this prompt, a sequence could grow to " + tokens + " tokens.", terminal.width, "  ");
  }
  return text;
}

std::string busy_text(const Prediction& prediction, const Terminal& terminal) {
  std::vector<Share> shares = prediction.busy;
  std::ranges::stable_sort(shares, std::greater{}, &Share::value);
  std::vector<TableRow> rows;
  for (const Share& share : shares) {
    const bool limits = share.name == prediction.bottleneck;
    if (share.value <= 0 && !limits) continue;
    rows.push_back(
        {resource_label(share.name),
         bar(share.value, std::min(terminal.width - 44, 40), terminal, limits ? Ink::yellow : Ink::blue),
         percent(share.value), limits ? terminal.paint(Ink::yellow, "◀ the limit") : ""});
  }
  return table(rows, "llr", 2);
}

std::string remedies_text(const Prediction& prediction, const Terminal& terminal) {
  std::string text;
  for (const Remedy& remedy : prediction.remedies) {
    text += bullets({remedy.description}, terminal);
    // Never broken, so that it can be pasted.
    if (!remedy.flags.empty()) text += "      " + terminal.paint(Ink::cyan, printable(remedy.flags)) + "\n";
  }
  return text;
}

}  // namespace

std::string headline(const Prediction& prediction, const Terminal& terminal) {
  const std::string mark = prediction.fits ? terminal.paint(Ink::green, "✓") : terminal.paint(Ink::red, "✗");
  return wrapped(printable(prediction.verdict), terminal.width, mark + " ") +
         wrapped(printable(prediction.subject), terminal.width, "  ");
}

std::string speed_sections(const Prediction& prediction, const Terminal& terminal) {
  const std::string reason =
      prediction.reason.empty() ? "" : wrapped(printable(prediction.reason), terminal.width, "  ");
  return section("Speed", speed_text(prediction, terminal), terminal) +
         section("Your figure", measured_text(prediction, terminal), terminal) +
         section(prediction.fits ? "What limits it:" : "Why", reason, terminal,
                 resource_label(prediction.bottleneck)) +
         section("Memory", memory_text(prediction, terminal), terminal);
}

std::string assumptions_section(const std::vector<std::string>& assumptions, const Terminal& terminal) {
  return section("Assumed:", bullets(assumptions, terminal), terminal, "change a key with --set KEY=VALUE");
}

std::string caveat_sections(const Prediction& prediction, const Terminal& terminal) {
  return section("How sure", ranges_text(prediction, terminal), terminal) +
         assumptions_section(prediction.assumptions, terminal);
}

std::string prediction_text(const Prediction& prediction, const Terminal& terminal) {
  return headline(prediction, terminal) + speed_sections(prediction, terminal) +
         section("Time busy", busy_text(prediction, terminal), terminal) +
         section("Timeline:", sketch_text(prediction.sketch, terminal), terminal,
                 printable(prediction.sketch.title)) +
         section("What would fit", remedies_text(prediction, terminal), terminal) +
         caveat_sections(prediction, terminal);
}

}  // namespace spillcast
