#pragma once

#include "api/prediction.hpp"
#include "gui/layout/scene.hpp"

namespace spillcast::gui {

/// The header above the timeline: what is shown, and its few main figures.
struct Headline {
  enum class Mood : std::uint8_t { plain, good, bad };
  struct Tile {
    std::string label;
    std::string value;
    std::string note;
    Mood mood = Mood::plain;
  };

  std::string title;
  std::string subtitle;
  /// The most important first, since a narrow window drops the last.
  std::vector<Tile> tiles;

  /// One line for the title and for each tile: "Total error: 4.1% (predicted too fast)".
  std::string text() const;
};

Headline headline_of(const Scene& scene);
/// The figures are of the whole job, though a timeline may hold only its first passes. `scene` is null for a
/// job that does not fit.
Headline headline_of(const Prediction& prediction, const Prediction* pinned, const Scene* scene);

}  // namespace spillcast::gui
