#include "gui/layout/scene.hpp"

#include <algorithm>

#include "api/compare.hpp"
#include "traces/captions.hpp"

namespace spillcast::gui {
namespace {

/// A cause below this share of the largest is rounding, and is not listed.
constexpr double least_cause = 1e-3;

bool shows_replay(const Side& side) {
  return is_replay(side.shown->trace.info());
}

bool is_prediction(const Side& side) {
  return side.shown->trace.info().origin == TraceOrigin::predicted && !shows_replay(side);
}

/// A prediction goes above what it predicts, and a replay below what it replays.
int place_of(const Side& side) {
  return shows_replay(side) ? 2 : is_prediction(side) ? 0 : 1;
}

void add_captions(std::vector<Side>& sides) {
  constexpr std::array by_origin{"Predicted", "Measured", "Recorded"};
  for (Side& side : sides) {
    if (side.caption.empty() && shows_replay(side)) side.caption = "Replayed";
    if (side.caption.empty()) side.caption = by_origin[static_cast<int>(side.shown->trace.info().origin)];
  }
  if (sides.size() == 2 && sides[0].caption == sides[1].caption) {
    sides[0].caption += " A";
    sides[1].caption += " B";
  }
}

}  // namespace

Nanoseconds Scene::length() const {
  Nanoseconds longest = 0;
  for (const Side& side : sides) longest = std::max(longest, side.shown->trace.extent().length());
  return longest;
}

SpanRef Scene::twin_of(SpanRef span) const {
  if (!span || !comparison) return {};
  return {1 - span.side, (span.side == 0 ? comparison->predicted : comparison->measured).twins[span.span]};
}

Nanoseconds Scene::start_of(SpanRef span) const {
  return trace(span.side).start(span.span) - trace(span.side).extent().start;
}

bool Scene::checks_a_prediction() const {
  return comparison && place_of(sides[0]) == 0 && place_of(sides[1]) == 1;
}

SharedScene make_scene(std::vector<Side> sides) {
  if (sides.size() == 2 && place_of(sides[1]) < place_of(sides[0])) std::swap(sides[0], sides[1]);
  add_captions(sides);
  auto scene = std::make_shared<Scene>(Scene{std::move(sides)});
  if (scene->sides.size() == 2) {
    scene->comparison = compare(scene->trace(0), scene->trace(1));
    std::vector<Cause>& causes = scene->comparison->causes;
    while (causes.size() > 1 &&
           std::abs(causes.back().seconds) < std::abs(causes.front().seconds) * least_cause)
      causes.pop_back();
    for (ComparedTrace* compared : {&scene->comparison->predicted, &scene->comparison->measured}) {
      compared->summary.exposed = std::vector<Interval>();
    }
  }
  return scene;
}

}  // namespace spillcast::gui
