#pragma once

#include <QImage>

#include "gui/layout/headline.hpp"
#include "gui/layout/view_state.hpp"
#include "gui/paint/theme.hpp"

namespace spillcast::gui {

/// Writes the headline and the stretch of time in view, with every track, as SVG if `path` ends in .svg and
/// otherwise as PNG. Any thread may call it.
void export_picture(ViewState view, const Headline& headline, const Theme& theme, const std::string& path);

void write_png(const QImage& image, const std::string& path);

}  // namespace spillcast::gui
