#include "gui/paint/picture.hpp"

#include <QBuffer>
#include <QSvgGenerator>
#include <algorithm>

#include "base/files.hpp"
#include "gui/paint/paint_headline.hpp"
#include "gui/paint/paint_timeline.hpp"

namespace spillcast::gui {
namespace {

constexpr int tallest_picture = 8000;
constexpr int png_scale = 2;

void write_buffer(const QBuffer& buffer, const std::string& path) {
  write_file(path, {buffer.data().constData(), static_cast<std::size_t>(buffer.size())});
}

}  // namespace

void write_png(const QImage& image, const std::string& path) {
  QBuffer buffer;
  if (!image.save(&buffer, "PNG"))
    throw failure(path, "the picture could not be encoded", "Make the window smaller.");
  write_buffer(buffer, path);
}

void export_picture(ViewState view, const Headline& headline, const Theme& theme, const std::string& path) {
  const int width = view.regions().width;
  view.hovered = {};
  view.cursor.reset();
  view.resize(width, std::min(view.regions().height + view.most_scroll(), tallest_picture));
  const QSize size(width, headline_height(width) + view.regions().height);
  Lettering lettering;
  const auto paint = [&](Canvas&& canvas) {
    paint_timeline(canvas, theme, view, headline_height(width));
    paint_headline(canvas, theme, headline, width);
  };
  if (!lower_case(path).ends_with(".svg")) {
    QImage image(size * png_scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(png_scale);
    paint(Canvas(image, lettering));
    return write_png(image, path);
  }
  QBuffer buffer;
  QSvgGenerator svg;
  svg.setOutputDevice(&buffer);
  svg.setResolution(96);
  svg.setSize(size);
  svg.setViewBox(QRect({}, size));
  svg.setTitle("spillcast timeline");
  svg.setDescription({});
  paint(Canvas(&svg, lettering));
  // Otherwise viewers smooth each column's edges, and seams show between them.
  buffer.buffer().replace("<defs>", "<defs><style>rect { shape-rendering: crispEdges }</style>");
  write_buffer(buffer, path);
}

}  // namespace spillcast::gui
