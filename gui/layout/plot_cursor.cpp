#include "gui/layout/plot_cursor.hpp"

#include <algorithm>
#include <cmath>

namespace spillcast::gui {
namespace {

Drawing::Point centre_of(const Drawing::Spot& spot) {
  return {(spot.least.x + spot.most.x) / 2, (spot.least.y + spot.most.y) / 2};
}

/// The spot of the least finite cost.
template <class Cost>
const Drawing::Spot* cheapest(const Drawing& drawing, const Cost& cost) {
  const auto spot = std::ranges::min_element(drawing.spots, {}, cost);
  return spot == drawing.spots.end() || std::isinf(cost(*spot)) ? nullptr : &*spot;
}

}  // namespace

const Drawing::Spot* spot_at(const Drawing& drawing, Drawing::Point point) {
  return cheapest(drawing, [&](const Drawing::Spot& spot) {
    const bool inside = point.x >= spot.least.x && point.x <= spot.most.x && point.y >= spot.least.y &&
                        point.y <= spot.most.y;
    return inside ? std::hypot(centre_of(spot).x - point.x, centre_of(spot).y - point.y) : HUGE_VAL;
  });
}

const Drawing::Spot* spot_with_id(const Drawing& drawing, std::int64_t id) {
  const auto spot = std::ranges::find(drawing.spots, id, &Drawing::Spot::id);
  return spot == drawing.spots.end() ? nullptr : &*spot;
}

const Drawing::Spot* spot_beside(const Drawing& drawing, const Drawing::Spot* from,
                                 Drawing::Point direction) {
  if (from == nullptr) return drawing.spots.empty() ? nullptr : drawing.spots.data();
  const Drawing::Spot* next = cheapest(drawing, [&](const Drawing::Spot& spot) {
    const double x = centre_of(spot).x - centre_of(*from).x;
    const double y = centre_of(spot).y - centre_of(*from).y;
    const double ahead = x * direction.x + y * direction.y;
    const double aside = std::abs(x * direction.y - y * direction.x);
    // Left and right visit every column, however steep the line. Up and down stay in the column if they can.
    return ahead < 1e-6 ? HUGE_VAL : ahead + aside * (direction.x != 0 ? 1e-3 : 1e3);
  });
  return next == nullptr ? from : next;
}

}  // namespace spillcast::gui
