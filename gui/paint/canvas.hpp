#pragma once

#include <QFont>
#include <QPainter>
#include <QStaticText>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast::gui {

enum class Type : std::uint8_t { small, small_bold, body, bold, title, figure };
enum class Align : std::uint8_t { left, centre, right };

/// Shaping a label costs far more than drawing it, so shaped labels are kept from frame to frame.
class Lettering {
 public:
  Lettering();

  const QFont& font(Type type) const { return faces_[static_cast<std::size_t>(type)].font; }
  double width(std::string_view text, Type type);
  /// Cut short with an ellipsis to fit `room` pixels. Null if next to nothing would be left.
  const QStaticText* fitted(std::string_view text, Type type, double room);

 private:
  struct Label {
    QString text;
    /// Of the first one, two, three... characters.
    std::vector<float> widths;
    std::map<qsizetype, QStaticText> by_length;
  };
  struct Face {
    QFont font;
    std::map<std::string, Label, std::less<>> labels;
  };

  Label& label_of(std::string_view text, Type type);

  std::vector<Face> faces_;
};

/// Something to paint on. Text is always plain.
class Canvas {
 public:
  /// Fills go straight to the pixels of an RGB32 image, several times faster than through a painter.
  Canvas(QImage& image, Lettering& lettering);
  Canvas(QPaintDevice* device, Lettering& lettering);

  /// Later painting happens this far to the right and down.
  void set_origin(double x, double y);
  /// The edges move to the nearest pixel of the device. What is left is at least one pixel wide.
  void fill(double left, double top, double right, double bottom, QRgb colour);
  /// One line, in the middle of the height of `box`. Returns the width that it took.
  double text(const QRectF& box, std::string_view text, Type type, QRgb colour, Align align = Align::left);
  double text_width(std::string_view text, Type type) { return lettering_.width(text, type); }
  /// For lines and translucent shapes.
  QPainter& painter();

 private:
  Lettering& lettering_;
  QRgb* pixels_ = nullptr;
  QSize size_;
  double scale_ = 1;
  QPointF origin_;
  QPainter painter_;
  std::optional<Type> type_;
  std::optional<QRgb> ink_;
};

}  // namespace spillcast::gui
