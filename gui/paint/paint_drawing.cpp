#include "gui/paint/paint_drawing.hpp"

#include <QPainter>

#include "base/text.hpp"

namespace spillcast::gui {
namespace {

using Shape = Drawing::Shape;

void paint_text(QPainter& painter, const Shape& shape, QPointF place) {
  QFont font;
  font.setPixelSize(qRound(shape.size));
  font.setBold(shape.bold);
  const QString text = QString::fromStdString(printable(shape.text));
  painter.save();
  painter.setFont(font);
  painter.setPen(QColor::fromRgba(shape.fill));
  painter.translate(place.toPoint());
  painter.rotate(shape.angle);
  painter.drawText(qRound(-shape.anchor * painter.fontMetrics().horizontalAdvance(text)), 0, text);
  painter.restore();
}

void paint_shape(QPainter& painter, const Shape& shape) {
  QPolygonF points;
  for (const auto [x, y] : shape.points) points.append({x, y});
  painter.setPen(shape.stroke == 0
                     ? QPen(Qt::NoPen)
                     : QPen(QColor::fromRgba(shape.stroke), shape.stroke_width, Qt::SolidLine, Qt::FlatCap));
  painter.setBrush(QColor::fromRgba(shape.fill));
  painter.setRenderHint(QPainter::Antialiasing, shape.kind != Shape::Kind::box);
  switch (shape.kind) {
    case Shape::Kind::line: return painter.drawPolyline(points);
    case Shape::Kind::polygon: return painter.drawPolygon(points);
    case Shape::Kind::box: return painter.drawRect(QRectF(points.front(), points.back()));
    case Shape::Kind::disc: return painter.drawEllipse(points.front(), shape.size, shape.size);
    case Shape::Kind::text: return paint_text(painter, shape, points.front());
  }
}

}  // namespace

Drawing::Style style_of(const Theme& theme, QSize size) {
  return {static_cast<double>(size.width()),
          static_cast<double>(size.height()),
          theme.page,
          theme.text,
          theme.faint_text,
          theme.line};
}

QImage paint_drawing(const Drawing& drawing, double scale) {
  QImage image((QSizeF(drawing.style.width, drawing.style.height) * scale).toSize(), QImage::Format_RGB32);
  image.setDevicePixelRatio(scale);
  image.fill(drawing.style.page);
  QPainter painter(&image);
  for (const Shape& shape : drawing.shapes) paint_shape(painter, shape);
  painter.end();
  return image;
}

}  // namespace spillcast::gui
