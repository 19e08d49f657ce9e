#pragma once

#include "base/drawing.hpp"

namespace spillcast::gui {

/// The spot under the pointer, or the nearest of several. Null for none.
const Drawing::Spot* spot_at(const Drawing& drawing, Drawing::Point point);

const Drawing::Spot* spot_with_id(const Drawing& drawing, std::int64_t id);

/// Where an arrow key leads: the nearest spot in a direction such as {1, 0}, or `from` if there is none. From
/// no spot it leads to the first.
const Drawing::Spot* spot_beside(const Drawing& drawing, const Drawing::Spot* from, Drawing::Point direction);

}  // namespace spillcast::gui
