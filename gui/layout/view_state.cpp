#include "gui/layout/view_state.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "traces/captions.hpp"

namespace spillcast::gui {
namespace {

/// How far from a span, in pixels, a click still finds it.
constexpr double click_reach = 3;
/// Room after the last span, as a share of the trace.
constexpr double end_margin = 0.01;
/// A revealed span that needed a zoom takes up this share of the view.
constexpr double revealed_share = 0.1;

std::vector<LegendEntry> legend_of(const Scene& scene, int width) {
  using Kind = LegendEntry::Kind;
  std::bitset<tint_count> tints;
  bool has_copies = false;
  for (const Side& side : scene.sides) {
    tints |= side.shown->tints;
    has_copies |= side.shown->summary.copy_busy > 0;
  }
  std::vector<LegendEntry> entries;
  std::optional<Tint> first_role;
  for (std::size_t place = 0; place < tint_count; ++place) {
    const auto tint = static_cast<Tint>((place + static_cast<int>(Tint::compute)) % tint_count);
    if (!tints[static_cast<int>(tint)]) continue;
    entries.push_back({Kind::tint, tint, name_of(tint)});
    if (!first_role && tint <= Tint::other) first_role = tint;
  }
  if (has_copies && first_role) {
    entries.push_back({Kind::hidden, *first_role, "Copy hidden by compute"});
    entries.push_back({Kind::exposed, *first_role, "Copy exposed"});
  }
  constexpr int margin = 12;
  int x = margin;
  int y = 0;
  for (LegendEntry& entry : entries) {
    const int entry_width = 36 + static_cast<int>(entry.label.size() * 6.2);
    if (x > margin && x + entry_width > width) {
      x = margin;
      y += Regions::legend_line;
    }
    entry.x = x;
    entry.y = y;
    x += entry_width;
  }
  return entries;
}

int gutter_for(const Scene& scene, int width) {
  std::size_t longest = 0;
  for (const Side& side : scene.sides) {
    for (const Lane& lane : side.shown->trace.lanes()) longest = std::max(longest, lane.name.size());
  }
  return std::max(140, std::min(static_cast<int>(longest) * 7 + 50, width / 5));
}

/// A recording's stacks of operators would push the other trace's or ranks' GPUs out of sight.
void close_host_groups(const Scene& scene, Collapsed& collapsed) {
  for (int side = 0; side < std::ssize(scene.sides); ++side) {
    if (!has_streams(scene.trace(side))) continue;
    std::map<std::string, bool> has_gpu;
    for (const Lane& lane : scene.trace(side).lanes()) has_gpu[lane.group] |= lane.device >= 0;
    const auto gpus = std::ranges::count_if(has_gpu, [](const auto& entry) { return entry.second; });
    if (!scene.comparison && gpus < 2) continue;
    for (const auto& [group, on_gpu] : has_gpu) {
      const Track heading{TrackKind::group, side, 0, group};
      if (!on_gpu && !collapsed.has(heading)) collapsed.toggle(heading);
    }
  }
}

}  // namespace

ViewState::ViewState(SharedScene scene, int width, int height) : scene_(std::move(scene)) {
  close_host_groups(*scene_, collapsed_);
  resize(width, height);
  viewport_ = whole();
}

Viewport ViewState::whole() const {
  const double end = std::max<double>(scene_->length(), shift_ + scene_->trace(0).extent().length());
  return {std::min<double>(0, shift_), std::max(end * (1 + end_margin), shortest_view_ns), viewport_.width};
}

Nanoseconds ViewState::origin(int side) const {
  return scene_->trace(side).extent().start - (side == 0 ? shift_ : 0);
}

TimeRange ViewState::range_of(SpanRef span) const {
  const Trace& trace = scene_->trace(span.side);
  return {static_cast<double>(trace.start(span.span) - origin(span.side)),
          static_cast<double>(trace.end(span.span) - origin(span.side))};
}

void ViewState::resize(int width, int height) {
  regions_ = {width, height, gutter_for(*scene_, width), 0, legend_of(*scene_, width)};
  const int legend_height =
      (regions_.legend.empty() ? 0 : regions_.legend.back().y) + Regions::legend_line + 8;
  regions_.tracks_bottom = std::max(Regions::tracks_top, height - legend_height);
  viewport_.width = std::max(1, width - regions_.gutter);
  tracks_ = lay_out_tracks(*scene_, collapsed_, regions_.tracks_bottom - Regions::tracks_top);
  scroll_to(scroll_);
}

void ViewState::replace_scene(SharedScene scene) {
  const bool showed_all = viewport_.length() >= whole().length() * 0.999;
  scene_ = std::move(scene);
  close_host_groups(*scene_, collapsed_);
  highlight = nullptr;
  hovered = selected_ = {};
  range_.reset();
  cursor.reset();
  shift_ = 0;
  resize(regions_.width, regions_.height);
  set_viewport(showed_all ? whole() : viewport_);
}

void ViewState::set_viewport(const Viewport& viewport) {
  viewport_ = viewport.within(whole().start, whole().end);
}

void ViewState::zoom_to(TimeRange range) {
  const double margin = std::max((range.end - range.start) * 0.05, shortest_view_ns / 2);
  set_viewport({range.start - margin, range.end + margin, viewport_.width});
}

void ViewState::reveal(SpanRef span) {
  const Trace& trace = scene_->trace(span.side);
  if (collapsed_.reveal(span.side, trace.lane(trace.lane_of(span.span))))
    resize(regions_.width, regions_.height);
  const Track& track = *track_of(span);
  const int y = y_of(track, scene_->shown(span.side).row_of(span.span));
  if (y < Regions::tracks_top || y + track.row_height > regions_.tracks_bottom) {
    scroll_to(scroll_ + y - (Regions::tracks_top + regions_.tracks_bottom) / 2);
  }
  const auto [start, end] = range_of(span);
  const double pixels = viewport_.x_of(end) - viewport_.x_of(start);
  const bool legible = end == start || (pixels >= 2 * SpanRow::narrowest_box && pixels <= viewport_.width);
  if (legible && start >= viewport_.start && end <= viewport_.end) return;
  const double length = legible ? viewport_.length() : (end - start) / revealed_share;
  set_viewport({(start + end - length) / 2, (start + end + length) / 2, viewport_.width});
}

int ViewState::most_scroll() const {
  return std::max(0, tracks_.back().bottom() - (regions_.tracks_bottom - Regions::tracks_top));
}

void ViewState::scroll_to(int pixels) {
  scroll_ = std::clamp(pixels, 0, most_scroll());
}

void ViewState::toggle(const Track& heading) {
  collapsed_.toggle(heading);
  resize(regions_.width, regions_.height);
}

int ViewState::y_of(const Track& track, int row) const {
  return Regions::tracks_top + track.top + row * track.row_height - scroll_;
}

const Track* ViewState::track_of(SpanRef span) const {
  const LaneId lane = scene_->trace(span.side).lane_of(span.span);
  const auto track = std::find_if(tracks_.begin(), tracks_.end(), [&](const Track& each) {
    return each.kind == TrackKind::lane && each.side == span.side && each.index == lane;
  });
  return track == tracks_.end() ? nullptr : &*track;
}

Hit ViewState::hit(double x, double y) const {
  if (y < Regions::tracks_top || y >= regions_.tracks_bottom) return {};
  const auto track = std::partition_point(tracks_.begin(), tracks_.end(),
                                          [&](const Track& each) { return y_of(each, each.rows) <= y; });
  if (track == tracks_.end()) return {};
  if (track->kind != TrackKind::lane || x < regions_.gutter) return {&*track};
  const SpanRow& row =
      scene_->shown(track->side).rows[track->index][static_cast<int>(y - y_of(*track)) / track->row_height];
  const Projection place = projection(track->side);
  const SpanId span =
      row.span_near(place.time_at(x - regions_.gutter), std::llround(click_reach / place.pixels_per_ns()));
  return {&*track, span == no_span ? SpanRef{} : SpanRef{track->side, span}};
}

void ViewState::select(SpanRef span) {
  selected_ = span;
  range_.reset();
  align();
}

void ViewState::select(TimeRange range) {
  selected_ = {};
  const auto inside = [&](double time) { return std::clamp(time, whole().start, whole().end); };
  range_ = {inside(std::min(range.start, range.end)), inside(std::max(range.start, range.end))};
}

void ViewState::set_aligned(bool aligned) {
  aligned_ = aligned;
  align();
}

void ViewState::align() {
  const Nanoseconds old_shift = shift_;
  const SpanRef twin = scene_->twin_of(selected_);
  if (!aligned_) {
    shift_ = 0;
  } else if (twin) {
    shift_ = (scene_->start_of(twin) - scene_->start_of(selected_)) * (twin.side == 1 ? 1 : -1);
  }
  // The selected step stays where it is on screen.
  const double moved = selected_ && selected_.side == 0 ? static_cast<double>(shift_ - old_shift) : 0;
  set_viewport({viewport_.start + moved, viewport_.end + moved, viewport_.width});
}

}  // namespace spillcast::gui
