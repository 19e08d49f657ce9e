#include "gui/layout/tracks.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "gui/layout/wording.hpp"
#include "traces/captions.hpp"

namespace spillcast::gui {
namespace {

/// With more lanes than this, the names alone do not say where a lane belongs.
constexpr std::size_t most_ungrouped_lanes = 10;

struct Heights {
  int least = 0;
  int most = 0;
};

Heights row_heights(const Track& track) {
  switch (track.kind) {
    case TrackKind::title: return {24, 32};
    case TrackKind::group: return {22, 24};
    case TrackKind::passes:
    case TrackKind::layers: return {16, 22};
    case TrackKind::lane: return track.rows > 1 ? Heights{19, 26} : Heights{22, 84};
    case TrackKind::curve: return {26, 66};
    case TrackKind::error: return {48, 130};
  }
  return {};
}

/// The headline has the title, so it is repeated only where two traces have different ones.
std::string title_note(const Scene& scene, int side) {
  const TraceInfo& info = scene.trace(side).info();
  const std::string length = format_time(scene.trace(side).extent().length());
  std::string note = info.truncated ? "the first " + length + " of a longer job" : length;
  if (scene.sides.size() == 2 && info.title != scene.trace(1 - side).info().title)
    note += "  ·  " + info.title;
  return note;
}

/// Lanes and curves by group, with groups in the order of their first track.
using Groups = std::vector<std::pair<std::string, std::vector<Track>>>;

/// A recording's lanes come as its events did. Each rank's GPUs go first, stream by stream.
std::vector<LaneId> lanes_in_order(const Trace& trace) {
  std::vector<LaneId> order(trace.lanes().size());
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](LaneId id) {
    const Lane& lane = trace.lane(id);
    const bool on_gpu = lane.device >= 0;
    return std::tuple(lane.rank, !on_gpu, lane.device, lane.stream < 0, lane.stream,
                      on_gpu ? lane.kind : LaneKind{});
  };
  if (has_streams(trace)) std::ranges::stable_sort(order, {}, place);
  return order;
}

Groups groups_of(const ShownTrace& shown, int side) {
  const Trace& trace = shown.trace;
  const bool grouped = trace.info().origin == TraceOrigin::foreign || has_streams(trace) ||
                       trace.lanes().size() > most_ungrouped_lanes;
  Groups groups;
  std::map<std::string, std::size_t> places;
  const auto add = [&](const std::string& group, Track track) {
    const auto [place, is_new] = places.emplace(grouped ? group : "", groups.size());
    if (is_new) groups.push_back({place->first, {}});
    groups[place->second].second.push_back(std::move(track));
  };
  for (const LaneId lane : lanes_in_order(trace)) {
    if (shown.rows[lane].empty()) continue;
    add(trace.lane(lane).group, {TrackKind::lane, side, lane, trace.lane(lane).name,
                                 format_share(shown.lane_busy[lane], trace.extent().length()) + " busy",
                                 false, static_cast<int>(shown.rows[lane].size())});
  }
  for (int index = 0; index < std::ssize(shown.curves); ++index) {
    const Counter& counter = shown.curves[index].counter();
    if (counter.samples.empty()) continue;
    add(counter.group, {TrackKind::curve, side, index, counter.name,
                        "peak " + format_reading(trace, counter, shown.curves[index].peak())});
  }
  return groups;
}

void add_side(std::vector<Track>& tracks, const Scene& scene, int side, const Collapsed& collapsed) {
  const auto opens = [&](Track heading) {
    heading.collapsed = collapsed.has(heading);
    return !tracks.emplace_back(std::move(heading)).collapsed;
  };
  const ShownTrace& shown = scene.shown(side);
  if (!opens({TrackKind::title, side, 0, scene.sides[side].caption, title_note(scene, side)})) return;
  if (!shown.passes.empty()) {
    tracks.push_back({TrackKind::passes, side, 0, "Pass"});
    tracks.push_back({TrackKind::layers, side, 0, "Layer"});
  }
  for (const auto& [name, members] : groups_of(shown, side)) {
    if (name.empty() || opens({TrackKind::group, side, 0, name})) {
      tracks.insert(tracks.end(), members.begin(), members.end());
    }
  }
}

}  // namespace

Collapsed::Key Collapsed::key_of(const Track& heading) {
  return {heading.side, heading.kind == TrackKind::group ? std::optional(heading.name) : std::nullopt};
}

void Collapsed::toggle(const Track& heading) {
  if (headings_.erase(key_of(heading)) == 0) headings_.insert(key_of(heading));
}

bool Collapsed::reveal(int side, const Lane& lane) {
  return headings_.erase({side, std::nullopt}) + headings_.erase({side, lane.group}) > 0;
}

std::vector<Track> lay_out_tracks(const Scene& scene, const Collapsed& collapsed, int room) {
  std::vector<Track> tracks;
  for (int side = 0; side < std::ssize(scene.sides); ++side) {
    add_side(tracks, scene, side, collapsed);
    if (side == 0 && scene.comparison) {
      tracks.push_back({TrackKind::error, 1, 0,
                        scene.checks_a_prediction() ? "Error so far" : "Difference so far",
                        format_time_change(scene.comparison->difference()) + " in all"});
    }
  }
  double least = 0;
  double most = 0;
  for (const Track& track : tracks) {
    least += track.rows * row_heights(track).least;
    most += track.rows * row_heights(track).most;
  }
  const double stretch = std::clamp((room - least) / (most - least), 0.0, 1.0);
  int top = 0;
  for (Track& track : tracks) {
    const Heights heights = row_heights(track);
    track.row_height = heights.least + static_cast<int>(stretch * (heights.most - heights.least));
    track.top = top;
    top = track.bottom();
  }
  return tracks;
}

}  // namespace spillcast::gui
