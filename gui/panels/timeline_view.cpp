#include "gui/panels/timeline_view.hpp"

#include <QApplication>
#include <QMouseEvent>
#include <QScrollBar>
#include <QToolTip>
#include <cmath>

#include "gui/paint/paint_timeline.hpp"
#include "gui/panels/details_pane.hpp"
#include "gui/panels/look.hpp"

namespace spillcast::gui {
namespace {

constexpr double zoom_per_notch = 1.4;
/// Qt's unit of a wheel's turn is an eighth of a degree.
constexpr double notch = 120;
constexpr double pixels_per_notch = 60;

}  // namespace

TimelineView::TimelineView() {
  setAccessibleName("Timeline");
  setFrameShape(QFrame::NoFrame);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setMinimumSize(360, 200);
  verticalScrollBar()->setSingleStep(24);
  viewport()->setMouseTracking(true);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
}

void TimelineView::show_scene(const SharedScene& scene, bool keep_place, const QString& message) {
  message_ = message;
  drag_.reset();
  setAccessibleDescription(message);
  if (!scene) {
    state_.reset();
    verticalScrollBar()->setRange(0, 0);
  } else if (state_ && keep_place) {
    state_->replace_scene(scene);
  } else {
    state_.emplace(scene, viewport()->width(), viewport()->height());
  }
  change([](ViewState& /*state*/) {});
  viewport()->update();
  Q_EMIT selection_changed();
}

void TimelineView::change(const std::function<void(ViewState&)>& edit) {
  if (!state_) return;
  const auto selection = [&] { return std::pair(state_->selected(), state_->selected_range()); };
  const auto before = selection();
  edit(*state_);
  const int scroll = state_->scroll();
  verticalScrollBar()->setRange(0, state_->most_scroll());
  verticalScrollBar()->setPageStep(state_->regions().tracks_bottom - Regions::tracks_top);
  verticalScrollBar()->setValue(scroll);
  viewport()->update();
  if (selection() != before) Q_EMIT selection_changed();
}

void TimelineView::zoom(double factor) {
  change([&](ViewState& state) {
    const Viewport& view = state.viewport();
    double x = view.width / 2.0;
    if (state.cursor) {
      x = view.x_of(*state.cursor);
    } else if (state.selected()) {
      x = view.x_of(state.range_of(state.selected()).start);
    }
    state.set_viewport(view.zoomed(x >= 0 && x <= view.width ? x : view.width / 2.0, factor));
  });
}

void TimelineView::pan(double share) {
  change([&](ViewState& state) {
    const double before = state.viewport().start;
    state.set_viewport(state.viewport().panned(share * state.viewport().width));
    if (state.cursor) *state.cursor += state.viewport().start - before;
  });
}

void TimelineView::go_to(SpanRef span) {
  if (!span) return;
  change([&](ViewState& state) {
    state.select(span);
    state.reveal(span);
  });
}

void TimelineView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  const Theme& theme = current_theme();
  if (!state_) {
    painter.fillRect(viewport()->rect(), theme.page);
    painter.setPen(theme.faint_text);
    painter.drawText(viewport()->rect().adjusted(48, 0, -48, 0), Qt::AlignCenter | Qt::TextWordWrap,
                     message_);
    return;
  }
  const QSize pixels = viewport()->size() * devicePixelRatio();
  if (image_.size() != pixels) image_ = QImage(pixels, QImage::Format_RGB32);
  image_.setDevicePixelRatio(devicePixelRatio());
  {
    Canvas canvas(image_, lettering_);
    paint_timeline(canvas, theme, *state_);
  }
  painter.drawImage(0, 0, image_);
}

void TimelineView::resizeEvent(QResizeEvent* /*event*/) {
  change([&](ViewState& state) { state.resize(viewport()->width(), viewport()->height()); });
}

void TimelineView::scrollContentsBy(int /*dx*/, int /*dy*/) {
  if (state_) state_->scroll_to(verticalScrollBar()->value());
  viewport()->update();
}

void TimelineView::wheelEvent(QWheelEvent* event) {
  change([&](ViewState& state) {
    const QPointF notches = QPointF(event->angleDelta()) / notch;
    const double x = plot_x(event->position());
    if (x < 0 || event->modifiers().testFlag(Qt::ShiftModifier)) {
      state.scroll_to(state.scroll() - qRound((notches.x() + notches.y()) * pixels_per_notch));
    } else if (std::abs(notches.x()) > std::abs(notches.y())) {
      state.set_viewport(state.viewport().panned(-notches.x() * pixels_per_notch));
    } else {
      state.set_viewport(state.viewport().zoomed(x, std::pow(zoom_per_notch, notches.y())));
    }
  });
  hover(event->position());
}

void TimelineView::mousePressEvent(QMouseEvent* event) {
  if (!state_) return;
  const QPointF point = event->position();
  Gesture gesture = Gesture::pan;
  if (plot_x(point) >= 0 && point.y() < Regions::minimap_bottom) {
    gesture = Gesture::minimap;
  } else if (plot_x(point) >= 0 && (point.y() < Regions::tracks_top || event->button() == Qt::RightButton ||
                                    event->modifiers().testFlag(Qt::ShiftModifier))) {
    gesture = Gesture::range;
  }
  drag_ = {gesture, point, state_->viewport(), state_->scroll()};
  QToolTip::hideText();
}

void TimelineView::mouseMoveEvent(QMouseEvent* event) {
  if (!drag_) return hover(event->position());
  drag_->moved |=
      (event->position() - drag_->from).manhattanLength() >= QApplication::startDragDistance() / 2.0;
  if (drag_->moved) drag_to(event->position());
}

void TimelineView::mouseReleaseEvent(QMouseEvent* event) {
  if (drag_ && !drag_->moved && event->button() == Qt::LeftButton) click(event->position());
  drag_.reset();
  viewport()->unsetCursor();
}

void TimelineView::mouseDoubleClickEvent(QMouseEvent* event) {
  change([&](ViewState& state) {
    if (event->position().y() < Regions::minimap_bottom) state.set_viewport(state.whole());
    if (const SpanRef span = state.hit(event->position().x(), event->position().y()).span) {
      state.zoom_to(state.range_of(span));
    }
  });
}

bool TimelineView::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave) hover({-1, -1});
  // Tooltips come at once, from `hover`, so the delayed one must not hide them.
  return event->type() == QEvent::ToolTip || QAbstractScrollArea::viewportEvent(event);
}

void TimelineView::drag_to(QPointF point) {
  const Drag drag = *drag_;
  const double from = plot_x(drag.from);
  const double to = plot_x(point);
  change([&](ViewState& state) {
    state.cursor.reset();
    if (drag.gesture == Gesture::pan) {
      viewport()->setCursor(Qt::ClosedHandCursor);
      state.set_viewport(drag.viewport.panned(from - to));
      state.scroll_to(drag.scroll + qRound(drag.from.y() - point.y()));
    } else if (drag.gesture == Gesture::range) {
      state.select(TimeRange{drag.viewport.time_at(from), drag.viewport.time_at(to)});
    } else {
      // On the minimap, a drag moves the frame that it starts in, and anywhere else draws a new one.
      const double start = state.whole().time_at(from);
      const double end = state.whole().time_at(to);
      const Viewport& old = drag.viewport;
      const bool grabs = old.length() < state.whole().length() && start >= old.start && start <= old.end;
      state.set_viewport(grabs ? Viewport{old.start + end - start, old.end + end - start, old.width}
                               : Viewport{std::min(start, end), std::max(start, end), old.width});
    }
  });
}

void TimelineView::hover(QPointF point) {
  if (!state_) return;
  const bool in_plot = plot_x(point) >= 0 && point.y() >= Regions::minimap_bottom;
  state_->cursor = in_plot ? std::optional(state_->viewport().time_at(plot_x(point))) : std::nullopt;
  state_->hovered = state_->hit(point.x(), point.y()).span;
  viewport()->update();
  const Details details = describe_point(*state_, point.x(), point.y());
  QToolTip::showText(viewport()->mapToGlobal(point.toPoint()),
                     details.title.empty() ? "" : tooltip_html(details), viewport());
}

void TimelineView::click(QPointF point) {
  change([&](ViewState& state) {
    const Hit hit = state.hit(point.x(), point.y());
    if (drag_->gesture == Gesture::minimap) {
      const double centre = state.whole().time_at(plot_x(point));
      state.set_viewport(
          state.viewport().panned(state.viewport().x_of(centre) - state.viewport().width / 2.0));
    } else if (hit.track != nullptr && hit.track->is_heading()) {
      state.toggle(*hit.track);
    } else {
      state.select(hit.span);
    }
  });
}

}  // namespace spillcast::gui
