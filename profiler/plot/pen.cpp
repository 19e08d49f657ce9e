#include "profiler/plot/pen.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace spillcast::plot {
namespace {

using Kind = Drawing::Shape::Kind;

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xc0) == 0x80;
}

double channel(Colour colour, int shift) {
  return (colour >> shift) & 0xff;
}

bool is_light(Colour colour) {
  return 0.30 * channel(colour, 16) + 0.59 * channel(colour, 8) + 0.11 * channel(colour, 0) > 128;
}

/// In font sizes. A character of three bytes or more may be a full square.
double advance(char byte) {
  if (continues_character(byte)) return 0;
  if (static_cast<unsigned char>(byte) >= 0xe0 ||
      std::string_view("mwMW%=").find(byte) != std::string_view::npos)
    return 0.95;
  return std::string_view(" .,:;'|/()-fijlrtI").find(byte) != std::string_view::npos ? 0.36 : 0.65;
}

std::string fitted(std::string_view text, double size, double room) {
  if (text_width(text, size) <= room) return std::string(text);
  std::size_t length = 0;
  for (double width = size; (width += size * advance(text[length])) <= room;) ++length;
  return length == 0 ? "" : std::string(text.substr(0, length)) + "…";
}

}  // namespace

double text_width(std::string_view text, double size) {
  double width = 0;
  for (const char byte : text) width += size * advance(byte);
  return width;
}

Colour with_opacity(Colour colour, double opacity) {
  return (colour & 0xffffff) | static_cast<Colour>(opacity * 255) << 24;
}

Colour ink_on(Colour fill) {
  return is_light(fill) ? 0xff101418 : 0xffffffff;
}

Colour ramp(double share) {
  constexpr std::array<Colour, 5> stops{0xff2b3470, 0xff2c6a92, 0xff2f9d8c, 0xff86c966, 0xfff6e65c};
  const double place = std::clamp(share, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour = 0xff000000;
  for (const int shift : {0, 8, 16}) {
    const double level = std::lerp(channel(stops[below], shift), channel(stops[below + 1], shift),
                                   place - static_cast<double>(below));
    colour |= static_cast<Colour>(level) << shift;
  }
  return colour;
}

Colour Pen::colour(std::size_t index) const {
  // Okabe and Ito's palette, with the text's colour for their black and a violet for their yellow.
  const std::array<Colour, 8> colours{is_light(style().page) ? 0xff0072b2 : 0xff3d8fe0,
                                      0xffe69f00,
                                      0xff009e73,
                                      0xffcc79a7,
                                      0xffd55e00,
                                      0xff56b4e9,
                                      style().text,
                                      0xff8a6fdf};
  return colours[index % colours.size()];
}

void Pen::line(std::vector<Point> points, Colour stroke, double width) {
  if (points.size() > 1) drawing_.shapes.push_back({Kind::line, std::move(points), 0, stroke, width});
}

void Pen::polygon(std::vector<Point> points, Colour fill, Colour stroke) {
  drawing_.shapes.push_back({Kind::polygon, std::move(points), fill, stroke});
}

void Pen::box(const Area& area, Colour fill) {
  // On whole pixels, so that no seam shows between neighbours.
  const Point least{std::round(area.left), std::round(area.top)};
  const Point most{std::round(area.right), std::round(area.bottom)};
  if (most.x > least.x && most.y > least.y) drawing_.shapes.push_back({Kind::box, {least, most}, fill});
}

void Pen::disc(Point centre, double radius, Colour fill, Colour stroke) {
  drawing_.shapes.push_back({Kind::disc, {centre}, fill, stroke, 1, radius});
}

void Pen::text(Point middle, std::string_view words, const Letters& letters) {
  std::string shown = fitted(words, letters.size * (letters.bold ? 1.13 : 1), letters.room);
  if (shown.empty()) return;
  const double drop = 0.35 * letters.size;
  const double turn = letters.angle * std::numbers::pi / 180;
  drawing_.shapes.push_back({.kind = Kind::text,
                             .points = {{middle.x - drop * std::sin(turn), middle.y + drop * std::cos(turn)}},
                             .fill = letters.colour == 0 ? style().text : letters.colour,
                             .size = letters.size,
                             .text = std::move(shown),
                             .bold = letters.bold,
                             .anchor = letters.anchor,
                             .angle = letters.angle});
}

void Pen::symbol(int index, Point centre, double radius, Colour fill, Colour stroke) {
  struct Outline {
    int corners;
    double first_degrees;
    /// Of the even corners and of the odd ones, in radii.
    double reach;
    double odd_reach;
  };
  constexpr std::array<Outline, 8> outlines{{{0, 0, 1, 1},
                                             {4, 45, 1.25, 1.25},
                                             {3, -90, 1.4, 1.4},
                                             {4, 0, 1.3, 1.3},
                                             {3, 90, 1.4, 1.4},
                                             {10, -90, 1.5, 0.65},
                                             {3, 0, 1.4, 1.4},
                                             {8, 0, 1.5, 0.55}}};
  const Outline& outline = outlines[static_cast<std::size_t>(index) % outlines.size()];
  if (outline.corners == 0) return disc(centre, radius, fill, stroke);
  std::vector<Point> points;
  points.reserve(outline.corners);
  for (int corner = 0; corner < outline.corners; ++corner) {
    const double turn = (outline.first_degrees + 360.0 * corner / outline.corners) * std::numbers::pi / 180;
    const double reach = radius * (corner % 2 == 0 ? outline.reach : outline.odd_reach);
    points.push_back({centre.x + reach * std::cos(turn), centre.y + reach * std::sin(turn)});
  }
  polygon(std::move(points), fill, stroke);
}

void Pen::cross(Point centre, double radius, Colour stroke) {
  for (const double slope : {-radius, radius}) {
    line({{centre.x - radius, centre.y - slope}, {centre.x + radius, centre.y + slope}}, stroke,
         radius < 3 ? 1 : 1.8);
  }
}

void Pen::spot(const Area& area, const std::string& note, std::int64_t id) {
  drawing_.spots.push_back({{area.left, area.top}, {area.right, area.bottom}, note, id});
}

}  // namespace spillcast::plot
