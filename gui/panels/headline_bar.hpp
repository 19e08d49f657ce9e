#pragma once

#include <QWidget>

#include "gui/layout/headline.hpp"
#include "gui/paint/canvas.hpp"

namespace spillcast::gui {

/// The header above the timeline. Its accessible description, and its tooltip, hold all of its words.
class HeadlineBar : public QWidget {
  Q_OBJECT

 public:
  void show_headline(const Headline& headline);
  const Headline& headline() const { return headline_; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

 private:
  Headline headline_;
  Lettering lettering_;
};

}  // namespace spillcast::gui
