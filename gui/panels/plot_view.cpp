#include "gui/panels/plot_view.hpp"

#include <QKeyEvent>
#include <QPainter>
#include <QToolTip>

#include <utility>

#include "gui/layout/plot_cursor.hpp"
#include "gui/paint/paint_drawing.hpp"
#include "gui/panels/job.hpp"
#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

QRectF box_of(const Drawing::Spot& spot) {
  return {QPointF(spot.least.x, spot.least.y), QPointF(spot.most.x, spot.most.y)};
}

}  // namespace

PlotView::PlotView() : job_(new Job(this)) {
  setAccessibleName("Plot");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumSize(240, 150);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  connect(job_, &Job::failed, this, [this](const std::string& message) {
    show_plot({});
    Q_EMIT failed(message);
  });
}

void PlotView::show_plot(Plot plot) {
  plot_ = std::move(plot);
  job_->cancel();
  // The old picture may stay until the new one is ready, but its ids mean nothing now.
  drawing_.reset();
  current_ = -1;
  if (!plot_) image_ = {};
  redraw();
  update();
}

void PlotView::redraw() {
  if (!plot_) return;
  job_->start([this, plot = plot_, look = style_of(current_theme(), size()),
               scale = devicePixelRatioF()](const Job::Report& /*report*/) {
    const auto drawn = std::make_shared<const Drawing>(plot(look));
    return [this, drawn, image = paint_drawing(*drawn, scale)] {
      drawing_ = drawn;
      image_ = image;
      update();
    };
  });
}

bool PlotView::event(QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::StyleChange) redraw();
  if (event->type() == QEvent::Leave && !hasFocus()) point_to(nullptr);
  if (event->type() == QEvent::ToolTip) return true;
  return QWidget::event(event);
}

void PlotView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme& theme = current_theme();
  painter.fillRect(rect(), theme.page);
  painter.drawImage(0, 0, image_);
  const Drawing::Spot* spot = drawing_ ? spot_with_id(*drawing_, current_) : nullptr;
  if (spot == nullptr) return;
  painter.setRenderHint(QPainter::Antialiasing);
  for (const auto& [colour, thickness] : {std::pair(theme.page, 4), std::pair(theme.accent, 2)}) {
    painter.setPen(QPen(QColor(colour), thickness));
    painter.drawRoundedRect(box_of(*spot), 3, 3);
  }
}

void PlotView::point_to(const Drawing::Spot* spot) {
  const std::int64_t id = spot == nullptr ? -1 : spot->id;
  if (std::exchange(current_, id) == id) return;
  setCursor(spot == nullptr ? Qt::ArrowCursor : Qt::PointingHandCursor);
  setAccessibleDescription(spot == nullptr ? "" : qt_text(spot->note));
  update();
  if (spot == nullptr) return QToolTip::hideText();
  QToolTip::showText(mapToGlobal(QPointF(box_of(*spot).center().x(), spot->most.y).toPoint()),
                     "<p style='white-space:pre'>" + html_text(spot->note) + "</p>", this);
}

void PlotView::mouseMoveEvent(QMouseEvent* event) {
  if (drawing_) point_to(spot_at(*drawing_, {event->position().x(), event->position().y()}));
}

void PlotView::mouseReleaseEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
  if (event->button() == Qt::LeftButton && current_ >= 0) Q_EMIT chosen(current_);
}

void PlotView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const Drawing::Point direction{key == Qt::Key_Right  ? 1.0
                                 : key == Qt::Key_Left ? -1.0
                                                       : 0.0,
                                 key == Qt::Key_Down ? 1.0
                                 : key == Qt::Key_Up ? -1.0
                                                     : 0.0};
  if (drawing_ && (direction.x != 0 || direction.y != 0)) {
    point_to(spot_beside(*drawing_, spot_with_id(*drawing_, current_), direction));
  } else if (current_ >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter || key == Qt::Key_Space)) {
    Q_EMIT chosen(current_);
  } else {
    QWidget::keyPressEvent(event);
  }
}

}  // namespace spillcast::gui
