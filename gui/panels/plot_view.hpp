#pragma once

#include <QImage>
#include <QWidget>
#include <functional>
#include <memory>

#include "base/drawing.hpp"

namespace spillcast::gui {

class Job;

/// A plot that fills the widget, and whose points can be chosen with the mouse or the keys.
class PlotView : public QWidget {
  Q_OBJECT

 public:
  /// Called off the GUI thread, again for each size and theme.
  using Plot = std::function<Drawing(const Drawing::Style&)>;

  PlotView();

  /// An empty one clears the view.
  void show_plot(Plot plot);
  /// Null until it is drawn.
  const std::shared_ptr<const Drawing>& drawing() const { return drawing_; }

 Q_SIGNALS:
  void chosen(std::int64_t id);
  void failed(const std::string& message);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void redraw();
  void point_to(const Drawing::Spot* spot);

  Job* job_;
  Plot plot_;
  std::shared_ptr<const Drawing> drawing_;
  QImage image_;
  /// The id of the spot that is outlined, or -1.
  std::int64_t current_ = -1;
};

}  // namespace spillcast::gui
