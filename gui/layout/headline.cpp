#include "gui/layout/headline.hpp"

#include <algorithm>

#include "api/wording.hpp"
#include "gui/layout/wording.hpp"

namespace spillcast::gui {
namespace {

using Mood = Headline::Mood;
using Tile = Headline::Tile;

Tile overlap_tile(const TraceSummary& summary) {
  if (summary.copy_busy == 0) return {"Overlap", "–", "no copies"};
  return {"Overlap", format_share(summary.overlap), "of copy time hidden"};
}

Tile overlaps_tile(const Scene& scene) {
  const Comparison& comparison = *scene.comparison;
  return {"Overlap",
          format_share(comparison.predicted.summary.overlap) + " | " +
              format_share(comparison.measured.summary.overlap),
          scene.sides[0].caption + " | " + scene.sides[1].caption};
}

Tile matches_tile(const Comparison& comparison) {
  return {"Steps matched", format_count(comparison.steps_matched),
          format_count(comparison.steps_unmatched()) + " unmatched"};
}

std::vector<Tile> comparison_tiles(const Scene& scene) {
  const Comparison& comparison = *scene.comparison;
  const Nanoseconds difference = comparison.difference();
  Tile first{"Difference", format_share_change(difference, comparison.predicted.window.length()),
             format_time_change(difference)};
  if (scene.checks_a_prediction()) {
    first = {
        "Total error", format_share(comparison.total_error),
        difference == 0 ? "" : format_time(std::abs(difference)) + (difference > 0 ? " slower" : " faster")};
  }
  const std::string part =
      scene.trace(0).info().truncated || scene.trace(1).info().truncated ? "part compared" : "";
  return {first,
          {scene.sides[0].caption, format_time(comparison.predicted.window.length()), part},
          {scene.sides[1].caption, format_time(comparison.measured.window.length()), part},
          overlaps_tile(scene),
          matches_tile(comparison)};
}

void add_figure(std::vector<Tile>& tiles, const char* label, const std::string& key,
                const Prediction& prediction, const Prediction* pinned) {
  const Figure* figure = prediction.figure(key);
  if (figure == nullptr) return;
  const bool is_time = !key.ends_with("_per_s");
  const auto format = is_time ? format_duration : format_number;
  Tile tile{label, format(figure->value)};
  if (const Figure* before = pinned == nullptr ? nullptr : pinned->figure(key)) {
    const double change = figure->value - before->value;
    tile.note = format_share_change(change, before->value) + " from " + format(before->value);
    if (change != 0) tile.mood = (change < 0) == is_time ? Mood::good : Mood::bad;
  } else if (figure->low < figure->high) {
    tile.note = format(figure->low) + " to " + format(figure->high);
  }
  tiles.push_back(std::move(tile));
}

}  // namespace

std::string Headline::text() const {
  std::string text = title + "\n" + subtitle;
  for (const Tile& tile : tiles) {
    text += "\n" + tile.label + ": " + tile.value + (tile.note.empty() ? "" : " (" + tile.note + ")");
  }
  return text;
}

Headline headline_of(const Scene& scene) {
  const ShownTrace& last = *scene.sides.back().shown;
  Headline headline{last.trace.info().title};
  std::vector<std::string> sources;
  for (const Side& side : scene.sides) {
    const std::string& device = side.shown->trace.info().device;
    if (!device.empty()) sources.push_back(side.caption + " on " + device);
  }
  if (scene.checks_a_prediction() && !last.trace.info().device.empty()) sources = {sources.back()};
  headline.subtitle = join(sources, "  ·  ");
  if (scene.comparison) {
    headline.tiles = comparison_tiles(scene);
    return headline;
  }
  const Nanoseconds length = last.trace.extent().length();
  const Nanoseconds exposed = last.exposed.within(last.trace.extent());
  headline.tiles.push_back({"Length", format_time(length), format_count(last.trace.span_count()) + " spans"});
  if (last.summary.compute_busy > 0) {
    headline.tiles.push_back(
        {"Compute", format_share(last.summary.compute_busy, length), format_time(last.summary.compute_busy)});
  }
  if (last.summary.copy_busy > 0) {
    headline.tiles.push_back({"Exposed copies", format_share(exposed, length), format_time(exposed)});
    headline.tiles.push_back(overlap_tile(last.summary));
  }
  return headline;
}

Headline headline_of(const Prediction& prediction, const Prediction* pinned, const Scene* scene) {
  Headline headline{prediction.subject, prediction.unvalidated ? "Simulated; this engine was never scored"
                                                               : "Simulated, not measured"};
  if (!prediction.fits) {
    headline.tiles.push_back({"Verdict", "Does not fit", "", Mood::bad});
    return headline;
  }
  add_figure(headline.tiles, "Total time", "total_s", prediction, pinned);
  const std::array speeds{std::pair{"Decode tokens/s", "decode_tokens_per_s"},
                          std::pair{"Tokens/s", "tokens_per_s"}, std::pair{"Samples/s", "samples_per_s"}};
  for (const auto& [label, key] : speeds) {
    if (prediction.figure(key) == nullptr) continue;
    add_figure(headline.tiles, label, key, prediction, pinned);
    break;
  }
  headline.tiles.push_back({"Bottleneck", bottleneck_name(prediction.bottleneck),
                            pinned == nullptr ? "" : "pinned: " + bottleneck_name(pinned->bottleneck)});
  if (scene->comparison) {
    headline.tiles.push_back(overlaps_tile(*scene));
    headline.tiles.push_back(matches_tile(*scene->comparison));
  } else {
    headline.tiles.push_back(overlap_tile(scene->shown(0).summary));
  }
  add_figure(headline.tiles, "First token", "first_token_s", prediction, pinned);
  return headline;
}

}  // namespace spillcast::gui
