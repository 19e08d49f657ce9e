#pragma once

#include <QImage>

#include "base/drawing.hpp"
#include "gui/paint/theme.hpp"

namespace spillcast::gui {

Drawing::Style style_of(const Theme& theme, QSize size);

/// With `scale` pixels for each of the drawing's. Any thread may paint.
QImage paint_drawing(const Drawing& drawing, double scale);

}  // namespace spillcast::gui
