#include "base/drawing.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

using Shape = Drawing::Shape;

std::string escaped(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(text, '\n')) lines.push_back(printable(line));
  // The trip through JSON replaces invalid UTF-8, which XML does not allow.
  const Value valid = parse_json(json_string(join(lines, "\n")), "");
  std::string result;
  for (const char letter : valid.text()) {
    result += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : std::string{letter};
  }
  return result;
}

std::string paint(std::string_view part, Drawing::Colour colour) {
  if (colour == 0) return "";
  const unsigned alpha = colour >> 24;
  return fmt::format(" {}='#{:06x}'", part, colour & 0xffffff) +
         (alpha == 255 ? "" : fmt::format(" {}-opacity='{:.2f}'", part, alpha / 255.0));
}

std::string extent(Drawing::Point least, Drawing::Point most) {
  return fmt::format("x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}'", least.x, least.y,
                     most.x - least.x, most.y - least.y);
}

std::string text_element(const Shape& shape) {
  const auto [x, y] = shape.points.front();
  const char* anchor = shape.anchor == 0  ? ""
                       : shape.anchor < 1 ? " text-anchor='middle'"
                                          : " text-anchor='end'";
  return fmt::format(
      "<text x='{:.1f}' y='{:.1f}' font-size='{}'{}{}{}{}>{}</text>\n", x, y, shape.size,
      paint("fill", shape.fill), anchor, shape.bold ? " font-weight='bold'" : "",
      shape.angle == 0 ? "" : fmt::format(" transform='rotate({} {:.1f} {:.1f})'", shape.angle, x, y),
      escaped(shape.text));
}

std::string element(const Shape& shape) {
  if (shape.kind == Shape::Kind::text) return text_element(shape);
  const std::string look =
      paint("fill", shape.fill) + paint("stroke", shape.stroke) +
      (shape.stroke == 0 || shape.stroke_width == 1 ? ""
                                                    : fmt::format(" stroke-width='{}'", shape.stroke_width));
  const Drawing::Point first = shape.points.front();
  if (shape.kind == Shape::Kind::box)
    return fmt::format("<rect {}{}/>\n", extent(first, shape.points.back()), look);
  if (shape.kind == Shape::Kind::disc)
    return fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{:.1f}'{}/>\n", first.x, first.y, shape.size,
                       look);
  std::string points;
  for (const auto [x, y] : shape.points) points += fmt::format("{:.1f},{:.1f} ", x, y);
  return fmt::format("<{} points='{}'{}/>\n", shape.kind == Shape::Kind::line ? "polyline" : "polygon",
                     points, look);
}

}  // namespace

std::string to_svg(const Drawing& drawing) {
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' "
      "fill='none'>\n<title>{2}</title>\n<rect width='{0}' height='{1}'{3}/>\n",
      drawing.style.width, drawing.style.height, escaped(drawing.title), paint("fill", drawing.style.page));
  for (const Shape& shape : drawing.shapes) svg += element(shape);
  for (const Drawing::Spot& spot : drawing.spots) {
    svg += fmt::format("<rect {} pointer-events='all'><title>{}</title></rect>\n",
                       extent(spot.least, spot.most), escaped(spot.note));
  }
  return svg + "</svg>\n";
}

}  // namespace spillcast
