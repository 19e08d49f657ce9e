#pragma once

#include <set>

#include "gui/layout/scene.hpp"

namespace spillcast::gui {

enum class TrackKind : std::uint8_t { title, group, passes, layers, lane, curve, error };

/// One horizontal strip of the timeline.
struct Track {
  TrackKind kind = TrackKind::lane;
  int side = 0;
  /// The lane or the counter.
  int index = 0;
  std::string name;
  /// "82% busy"
  std::string note;
  /// A title or a group whose tracks are left out.
  bool collapsed = false;
  int rows = 1;
  /// In pixels from the top of the first track.
  int top = 0;
  int row_height = 0;

  int bottom() const { return top + rows * row_height; }
  bool is_heading() const { return kind == TrackKind::title || kind == TrackKind::group; }
};

/// The headings that the user has closed.
class Collapsed {
 public:
  bool has(const Track& heading) const { return headings_.contains(key_of(heading)); }
  void toggle(const Track& heading);
  /// Opens those that hide `lane`. Returns whether there were any.
  bool reveal(int side, const Lane& lane);

 private:
  using Key = std::pair<int, std::optional<std::string>>;
  static Key key_of(const Track& heading);

  std::set<Key> headings_;
};

/// Rows grow, up to a limit, to fill `room` pixels.
std::vector<Track> lay_out_tracks(const Scene& scene, const Collapsed& collapsed, int room);

}  // namespace spillcast::gui
