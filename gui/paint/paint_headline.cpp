#include "gui/paint/paint_headline.hpp"

#include <algorithm>

namespace spillcast::gui {
namespace {

constexpr int headline_margin = 12;
constexpr int tile_gap = 26;
constexpr int tiles_height = 62;
constexpr int title_height = 30;
constexpr int least_width_side_by_side = 1480;

double tile_width(Canvas& canvas, const Headline::Tile& tile) {
  return std::max({canvas.text_width(tile.label, Type::small), canvas.text_width(tile.value, Type::figure),
                   canvas.text_width(tile.note, Type::small)});
}

void paint_tiles(Canvas& canvas, const Theme& theme, const Headline& headline, double x, double y,
                 int width) {
  const double first_x = x;
  for (const Headline::Tile& tile : headline.tiles) {
    const double room = tile_width(canvas, tile);
    if (x + room > width - headline_margin / 2.0) return;
    if (x > first_x)
      canvas.fill(x - tile_gap / 2.0, y + 8, x - tile_gap / 2.0 + 1, y + tiles_height - 8, theme.line);
    const std::array by_mood{theme.text, theme.good, theme.warning};
    const QRgb colour = by_mood[static_cast<std::size_t>(tile.mood)];
    canvas.text({x, y + 4, room, 15}, tile.label, Type::small, theme.faint_text);
    canvas.text({x, y + 18, room, 24}, tile.value, Type::figure, colour);
    canvas.text({x, y + 41, room, 15}, tile.note, Type::small,
                colour == theme.text ? theme.faint_text : colour);
    x += room + tile_gap;
  }
}

}  // namespace

int headline_height(int width) {
  return width >= least_width_side_by_side ? tiles_height + 6 : title_height + tiles_height;
}

void paint_headline(Canvas& canvas, const Theme& theme, const Headline& headline, int width) {
  const int height = headline_height(width);
  canvas.fill(0, 0, width, height - 1, theme.page);
  canvas.fill(0, height - 1, width, height, theme.line);
  if (width >= least_width_side_by_side) {
    double tiles = 0;
    for (const Headline::Tile& tile : headline.tiles) tiles += tile_width(canvas, tile) + tile_gap;
    const double room = width - tiles - 2 * headline_margin;
    canvas.text({headline_margin, 13, room, 20}, headline.title, Type::title, theme.text);
    canvas.text({headline_margin, 36, room, 18}, headline.subtitle, Type::body, theme.faint_text);
    return paint_tiles(canvas, theme, headline, width - tiles + headline_margin, 3, width);
  }
  QRectF room(headline_margin, 6, width - 2 * headline_margin, title_height - 6);
  // The subtitle names the device, which a long title must not crowd out.
  const double kept =
      std::min(canvas.text_width(headline.subtitle, Type::small) + headline_margin, room.width() * 0.45);
  room.setLeft(room.left() + headline_margin +
               canvas.text(room.adjusted(0, 0, -kept, 0), headline.title, Type::bold, theme.text));
  canvas.text(room, headline.subtitle, Type::small, theme.faint_text, Align::right);
  paint_tiles(canvas, theme, headline, headline_margin, title_height - 2, width);
}

}  // namespace spillcast::gui
