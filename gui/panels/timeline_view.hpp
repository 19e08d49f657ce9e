#pragma once

#include <QAbstractScrollArea>
#include <functional>

#include "gui/layout/view_state.hpp"
#include "gui/paint/canvas.hpp"

namespace spillcast::gui {

/// Shows a `ViewState`, and turns the mouse into changes to it.
class TimelineView : public QAbstractScrollArea {
  Q_OBJECT

 public:
  TimelineView();

  /// `keep_place` stays at the same time and zoom. With no scene, the view shows `message`.
  void show_scene(const SharedScene& scene, bool keep_place, const QString& message = {});
  /// Null with no scene.
  const ViewState* state() const { return state_ ? &*state_ : nullptr; }
  /// Applies `edit` if there is a scene, and then brings everything up to date.
  void change(const std::function<void(ViewState&)>& edit);

  /// About the mouse, if it is over the plot.
  void zoom(double factor);
  /// By a share of the view's width.
  void pan(double share);
  /// Selects the span and brings it into view.
  void go_to(SpanRef span);

 Q_SIGNALS:
  void selection_changed();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void scrollContentsBy(int dx, int dy) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  bool viewportEvent(QEvent* event) override;

 private:
  enum class Gesture : std::uint8_t { pan, range, minimap };
  struct Drag {
    Gesture gesture = Gesture::pan;
    QPointF from;
    Viewport viewport;
    int scroll = 0;
    bool moved = false;
  };

  double plot_x(QPointF point) const { return point.x() - state_->regions().gutter; }
  void drag_to(QPointF point);
  void hover(QPointF point);
  void click(QPointF point);

  std::optional<ViewState> state_;
  QString message_;
  std::optional<Drag> drag_;
  QImage image_;
  Lettering lettering_;
};

}  // namespace spillcast::gui
