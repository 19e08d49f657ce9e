#pragma once

#include "gui/layout/headline.hpp"
#include "gui/paint/canvas.hpp"
#include "gui/paint/theme.hpp"

namespace spillcast::gui {

/// The figures stand beside the title where there is room, and otherwise under it.
int headline_height(int width);

void paint_headline(Canvas& canvas, const Theme& theme, const Headline& headline, int width);

}  // namespace spillcast::gui
