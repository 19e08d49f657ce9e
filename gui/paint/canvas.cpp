#include "gui/paint/canvas.hpp"

#include <QFontMetricsF>
#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace spillcast::gui {
namespace {

/// More bytes than any screen has room for in one line.
constexpr std::size_t longest_label = 400;
constexpr std::size_t most_labels = 8192;
constexpr qsizetype shortest_stub = 3;

QFont font_of(int pixels, QFont::Weight weight) {
  QFont font;
  font.setPixelSize(pixels);
  font.setWeight(weight);
  return font;
}

}  // namespace

Lettering::Lettering()
    : faces_{{font_of(11, QFont::Normal)}, {font_of(11, QFont::Bold)}, {font_of(12, QFont::Normal)},
             {font_of(12, QFont::Bold)},   {font_of(14, QFont::Bold)}, {font_of(19, QFont::Normal)}} {}

Lettering::Label& Lettering::label_of(std::string_view text, Type type) {
  text = text.substr(0, longest_label);
  auto& labels = faces_[static_cast<std::size_t>(type)].labels;
  if (const auto known = labels.find(text); known != labels.end()) return known->second;
  if (labels.size() >= most_labels) labels.clear();
  Label label{QString::fromStdString(printable(text))};
  const QFontMetricsF metrics(font(type));
  double width = 0;
  for (const QChar character : label.text)
    label.widths.push_back(width += metrics.horizontalAdvance(character));
  return labels.emplace(text, std::move(label)).first->second;
}

double Lettering::width(std::string_view text, Type type) {
  return text.empty() ? 0 : label_of(text, type).widths.back();
}

const QStaticText* Lettering::fitted(std::string_view text, Type type, double room) {
  if (text.empty()) return nullptr;
  Label& label = label_of(text, type);
  qsizetype length = label.text.size();
  if (label.widths.back() > room + 0.5) {
    const double ellipsis = font(type).pixelSize();
    length =
        std::upper_bound(label.widths.begin(), label.widths.end(), room - ellipsis) - label.widths.begin();
    if (length < shortest_stub) return nullptr;
    if (label.text[length - 1].isHighSurrogate()) --length;
  }
  const auto [shaped, is_new] = label.by_length.try_emplace(length);
  if (is_new) {
    shaped->second.setTextFormat(Qt::PlainText);
    shaped->second.setText(length == label.text.size() ? label.text : label.text.left(length) + u'…');
    shaped->second.prepare({}, font(type));
  }
  return &shaped->second;
}

Canvas::Canvas(QImage& image, Lettering& lettering)
    : lettering_(lettering),
      pixels_(reinterpret_cast<QRgb*>(image.bits())),
      size_(image.size()),
      scale_(image.devicePixelRatio()),
      painter_(&image) {}

Canvas::Canvas(QPaintDevice* device, Lettering& lettering) : lettering_(lettering), painter_(device) {}

void Canvas::set_origin(double x, double y) {
  origin_ = {x, y};
  painter_.setWorldTransform(QTransform::fromTranslate(x, y));
}

void Canvas::fill(double left, double top, double right, double bottom, QRgb colour) {
  if (right <= left || bottom <= top) return;
  if (pixels_ == nullptr)
    return painter_.fillRect(QRectF(left, top, right - left, bottom - top), QColor(colour));
  const auto pixel = [&](double place, int limit) {
    return static_cast<int>(std::clamp(place * scale_ + 0.5, 0.0, static_cast<double>(limit)));
  };
  const int width = size_.width();
  const int first = pixel(left + origin_.x(), width);
  const int count = std::min(std::max(pixel(right + origin_.x(), width) - first, 1), width - first);
  const int end_row = pixel(bottom + origin_.y(), size_.height());
  int row = pixel(top + origin_.y(), size_.height());
  QRgb* place = pixels_ + static_cast<std::ptrdiff_t>(row) * width + first;
  if (count == 1) {
    for (; row < end_row; ++row, place += width) *place = colour;
  } else if (count < 16) {
    for (; row < end_row; ++row, place += width) std::fill_n(place, count, colour);
  } else if (row < end_row) {
    // A copy uses the processor's widest stores, which a loop compiled for any x86-64 does not.
    const QRgb* pattern = std::fill_n(place, count, colour) - count;
    while (++row < end_row) std::copy_n(pattern, count, place += width);
  }
}

double Canvas::text(const QRectF& box, std::string_view text, Type type, QRgb colour, Align align) {
  const QStaticText* shaped = lettering_.fitted(text, type, box.width());
  if (shaped == nullptr) return 0;
  if (std::exchange(type_, type) != type) painter_.setFont(lettering_.font(type));
  if (std::exchange(ink_, colour) != colour) painter_.setPen(QColor(colour));
  const QSizeF size = shaped->size();
  const double x = box.left() + (box.width() - size.width()) * static_cast<int>(align) / 2;
  painter_.drawStaticText(qRound(x), qRound(box.center().y() - size.height() / 2), *shaped);
  return size.width();
}

QPainter& Canvas::painter() {
  type_.reset();
  ink_.reset();
  return painter_;
}

}  // namespace spillcast::gui
