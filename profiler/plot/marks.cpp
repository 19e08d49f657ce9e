#include "profiler/plot/marks.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace spillcast::plot {
namespace {

Area around(Point centre, double reach) {
  return {centre.x - reach, centre.y - reach, centre.x + reach, centre.y + reach};
}

/// The likely range, as a band behind each unbroken stretch of a line.
void draw_stretch(Pen& pen, const Chart& chart, const Panel& panel,
                  const std::vector<const ChartPoint*>& stretch, Colour colour) {
  std::vector<Point> line;
  std::vector<Point> band;
  line.reserve(stretch.size());
  for (const ChartPoint* point : stretch) {
    line.push_back(panel.at(point->x, point->y));
    if (point->high <= point->low || !shows(chart.y, point->low)) continue;
    band.insert(band.begin() + std::ssize(band) / 2,
                {panel.at(point->x, point->high), panel.at(point->x, point->low)});
  }
  if (band.size() == 2) pen.line(band, with_opacity(colour, 0.14), 10);
  if (band.size() > 2) pen.polygon(std::move(band), with_opacity(colour, 0.14));
  pen.line(std::move(line), colour, 2);
}

void draw_points(Pen& pen, const Chart& chart, const Panel& panel, const Series& series) {
  const std::vector<std::string> names = series_names(chart);
  const auto place = static_cast<std::size_t>(std::ranges::find(names, series.name) - names.begin());
  const Colour colour = series.name.empty() ? pen.style().faint : pen.colour(place);
  std::vector<const ChartPoint*> stretch;
  for (const ChartPoint& point : series.points) {
    if (point.missing) draw_stretch(pen, chart, panel, std::exchange(stretch, {}), colour);
    if (series.joined && !point.missing && shows(chart.x, point.x) && shows(chart.y, point.y))
      stretch.push_back(&point);
  }
  draw_stretch(pen, chart, panel, stretch, colour);
  const double gap = panel.area.width() / static_cast<double>(series.points.size());
  const double radius = series.joined ? std::clamp(gap / 3, 2.2, 5.0) : 3.2;
  for (const ChartPoint& point : series.points) {
    if (!shows(chart.x, point.x) || (!point.missing && !shows(chart.y, point.y))) continue;
    // Crosses lie along the foot of the plot, in a row for each series.
    const Point centre{panel.x(point.x), point.missing
                                             ? panel.area.bottom - 9 - 11 * static_cast<double>(place)
                                             : panel.y(point.y)};
    if (point.missing) {
      pen.cross(centre, 0.8 * radius, colour);
    } else if (point.mark < 0) {
      pen.disc(centre, radius, point.hollow ? 0 : with_opacity(colour, 0.75), colour);
    } else {
      pen.symbol(point.mark, centre, radius, series.name.empty() ? pen.colour(point.mark) : colour,
                 radius < 4 ? 0 : pen.style().page);
    }
    pen.spot(around(centre, radius + 3), point.note, point.id);
  }
}

/// As much of the value and the mark's name as there is room for. In a fine grid only some cells have
/// symbols.
void label_cell(Pen& pen, const Chart& chart, const Area& cell, const ChartPoint& point, Colour ink) {
  constexpr double symbol_room = 11;
  if (std::fmod(point.x, std::ceil(symbol_room / cell.width())) != 0 ||
      std::fmod(point.y, std::ceil(symbol_room / cell.height())) != 0)
    return;
  const auto [x, y] = cell.centre();
  const double radius = std::clamp(std::min(cell.width(), cell.height()) / 6, 2.2, 3.6);
  const std::string& name = point.missing || point.mark < 0 ? chart.missing_name : chart.marks[point.mark];
  const bool has_name = cell.height() >= 36 && text_width(name, 11) + 20 <= cell.width();
  const bool has_value = !point.missing && cell.height() >= 16 &&
                         text_width(point.label) + (cell.height() < 30 ? 18 : 4) <= cell.width();
  Point symbol{x, y};
  if (has_value && cell.height() < 30) {
    pen.text({x + 6, y}, point.label, {.colour = ink, .anchor = 0.5});
    symbol.x = x - text_width(point.label) / 2 - 1;
  } else if (has_value) {
    pen.text({x, y - 7}, point.label, {.colour = ink, .anchor = 0.5, .bold = cell.width() > 80});
    symbol.y = y + 9;
  }
  if (has_name) {
    symbol.x = x - text_width(name, 11) / 2 - 2;
    pen.text({symbol.x + 8, symbol.y}, name, {.size = 11, .colour = ink});
  }
  if (point.missing) {
    pen.cross(symbol, radius, ink);
  } else if (point.mark >= 0) {
    pen.symbol(point.mark, symbol, radius, ink, 0);
  }
}

void draw_cells(Pen& pen, const Chart& chart, const Panel& panel, const Series& series) {
  const auto [least, most] = shade_range(chart);
  const auto level = [&](double shade) { return chart.shade.logarithmic ? std::log(shade) : shade; };
  const auto cell_of = [&](const ChartPoint& point) {
    return Area{panel.x(point.x - 0.5), panel.y(point.y + 0.5), panel.x(point.x + 0.5),
                panel.y(point.y - 0.5)};
  };
  const auto fill_of = [&, low = level(least), high = level(most)](const ChartPoint& point) {
    if (point.missing) return pen.style().grid;
    return ramp(high > low + 1e-9 * std::abs(low) ? (level(point.shade) - low) / (high - low) : 0.5);
  };
  std::map<std::pair<double, double>, int> marks;
  for (const ChartPoint& point : series.points) {
    pen.box(cell_of(point), fill_of(point));
    pen.spot(cell_of(point), point.note, point.id);
    marks[{point.x, point.y}] = point.missing ? -2 : point.mark;
  }
  for (const ChartPoint& point : series.points) {
    const Area cell = cell_of(point);
    label_cell(pen, chart, cell, point, point.missing ? pen.style().faint : ink_on(fill_of(point)));
    // A border runs wherever the mark changes.
    const auto differs = [&](double x, double y) {
      return marks.contains({x, y}) && marks[{x, y}] != marks[{point.x, point.y}];
    };
    const double half = std::min(cell.width(), cell.height()) > 20 ? 1.5 : 1;
    if (differs(point.x - 1, point.y))
      pen.box({cell.left - half, cell.top, cell.left + half, cell.bottom}, pen.style().page);
    if (differs(point.x, point.y - 1))
      pen.box({cell.left, cell.bottom - half, cell.right, cell.bottom + half}, pen.style().page);
  }
}

void draw_bars(Pen& pen, const Panel& panel, const Series& series) {
  for (const ChartPoint& point : series.points) {
    const Area row{panel.area.left, panel.y(point.y + 0.5), panel.area.right, panel.y(point.y - 0.5)};
    const double middle = row.centre().y;
    const double half = std::min(0.34 * row.height(), 13.0);
    pen.spot(row, point.note, point.id);
    double end = row.left + 12;
    if (point.missing) {
      pen.cross({row.left + 8, middle}, 4, pen.style().faint);
    } else {
      const Colour colour = point.mark < 0 ? pen.style().faint : pen.colour(point.mark);
      end = panel.x(point.x);
      pen.box({row.left, middle - half, std::max(end, row.left + 1), middle + half}, colour);
      if (point.mark >= 0 && end > row.left + 22 && half > 5)
        pen.symbol(point.mark, {row.left + 11, middle}, 3.6, ink_on(colour), 0);
    }
    if (!point.missing && point.high > point.low) {
      end = panel.x(point.high);
      pen.line({{panel.x(point.low), middle}, {end, middle}}, pen.style().text);
      for (const double x : {panel.x(point.low), end})
        pen.line({{x, middle - 3}, {x, middle + 3}}, pen.style().text);
    }
    if (row.height() >= 13)
      pen.text({end + 6, middle}, point.label, {.colour = point.missing ? pen.style().faint : 0});
  }
}

}  // namespace

std::vector<std::string> series_names(const Chart& chart) {
  std::vector<std::string> names;
  for (const Series& series : chart.series) {
    if (!series.name.empty() && std::ranges::count(names, series.name) == 0) names.push_back(series.name);
  }
  return names;
}

std::pair<double, double> shade_range(const Chart& chart) {
  std::pair range(HUGE_VAL, 0.0);
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      if (!point.missing) range = {std::min(range.first, point.shade), std::max(range.second, point.shade)};
    }
  }
  return range;
}

void draw_series(Pen& pen, const Chart& chart, const Panel& panel, const Series& series) {
  switch (chart.kind) {
    case Chart::Kind::points: return draw_points(pen, chart, panel, series);
    case Chart::Kind::cells: return draw_cells(pen, chart, panel, series);
    case Chart::Kind::bars: return draw_bars(pen, panel, series);
  }
}

}  // namespace spillcast::plot
