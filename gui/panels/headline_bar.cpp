#include "gui/panels/headline_bar.hpp"

#include "gui/paint/paint_headline.hpp"
#include "gui/panels/look.hpp"

namespace spillcast::gui {

void HeadlineBar::show_headline(const Headline& headline) {
  headline_ = headline;
  setAccessibleDescription(qt_text(headline.text()));
  setToolTip("<p>" + html_text(headline.text()) + "</p>");
  setFixedHeight(headline_height(width()));
  update();
}

void HeadlineBar::paintEvent(QPaintEvent* /*event*/) {
  Canvas canvas(this, lettering_);
  paint_headline(canvas, current_theme(), headline_, width());
}

void HeadlineBar::resizeEvent(QResizeEvent* /*event*/) {
  setFixedHeight(headline_height(width()));
}

}  // namespace spillcast::gui
