#include "profiler/plot/legend.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/units.hpp"
#include "profiler/plot/marks.hpp"

namespace spillcast::plot {
namespace {

constexpr double column_width = 156;
constexpr double least_width_for_a_column = 680;
constexpr double row_height = 20;
constexpr double swatch_width = 20;

struct Entry {
  std::string text;
  /// Paints what the text explains, from the middle of its left edge. A heading has none.
  std::function<void(Point)> paint = {};
  double painted_width = swatch_width;

  double indent() const { return paint ? painted_width : 0; }
};

void add_shades(Pen& pen, const Chart& chart, std::vector<Entry>& entries) {
  const auto [least, most] = shade_range(chart);
  if (least > most) return;
  constexpr int steps = 32;
  const std::string low = format_number(least);
  const double start = text_width(low) + 5;
  const double width = std::max(column_width - start - text_width(format_number(most)) - 12, 32.0);
  const auto paint = [&pen, low, start, width](Point at) {
    pen.text(at, low);
    for (int step = 0; step < steps; ++step) {
      const double left = at.x + start + width * step / steps;
      pen.box({left, at.y - 6, left + width / steps, at.y + 6}, ramp(step / (steps - 1.0)));
    }
  };
  entries.push_back({chart.shade.title + (chart.shade.logarithmic ? ", log scale" : "")});
  entries.push_back({format_number(most), paint, start + width + 5});
}

std::vector<Entry> entries_of(Pen& pen, const Chart& chart) {
  std::vector<Entry> entries;
  if (chart.kind == Chart::Kind::cells) add_shades(pen, chart, entries);
  const std::vector<std::string> names = series_names(chart);
  if (!names.empty() && !chart.series_title.empty()) entries.push_back({chart.series_title});
  for (std::size_t index = 0; index < names.size(); ++index) {
    entries.push_back({names[index], [&pen, index, joined = chart.series.front().joined](Point at) {
                         if (joined) return pen.line({at, {at.x + 14, at.y}}, pen.colour(index), 3);
                         pen.disc({at.x + 7, at.y}, 4, pen.colour(index), 0);
                       }});
  }
  std::set<int> marks;
  bool has_missing = false;
  bool has_ranges = false;
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      has_missing |= point.missing;
      has_ranges |= point.high > point.low;
      if (!point.missing && point.mark >= 0) marks.insert(point.mark);
    }
  }
  if (has_ranges && chart.kind != Chart::Kind::cells) {
    entries.push_back({"Likely range", [&pen, bars = chart.kind == Chart::Kind::bars](Point at) {
                         if (bars) return pen.line({at, {at.x + 14, at.y}}, pen.style().text);
                         pen.box({at.x, at.y - 5, at.x + 14, at.y + 5}, with_opacity(pen.style().faint, 0.2));
                       }});
  }
  if (!marks.empty()) entries.push_back({chart.marks_title});
  for (const int mark : marks) {
    const Colour colour =
        names.empty() && chart.kind != Chart::Kind::cells ? pen.colour(mark) : pen.style().faint;
    entries.push_back({chart.marks[mark], [&pen, mark, colour](Point at) {
                         pen.symbol(mark, {at.x + 7, at.y}, 4.5, colour, 0);
                       }});
  }
  if (has_missing)
    entries.push_back({chart.missing_name, [&pen](Point at) {
                         pen.cross({at.x + 7, at.y}, 4, pen.style().faint);
                       }});
  return entries;
}

}  // namespace

Area draw_legend(Pen& pen, const Chart& chart, const Area& room) {
  const std::vector<Entry> entries = entries_of(pen, chart);
  if (entries.empty()) return room;
  const bool beside = room.width() >= least_width_for_a_column &&
                      row_height * static_cast<double>(entries.size() + 1) < room.height();
  const double left = beside ? room.right - column_width : room.left;
  Point at{left, room.top + 8};
  for (const Entry& entry : entries) {
    const double width = entry.indent() + std::min(text_width(entry.text), column_width);
    if (&entry != entries.data() && (beside || at.x + width > room.right)) {
      at = {left, at.y + row_height + (beside && !entry.paint ? 10 : 0)};
    }
    if (entry.paint) entry.paint(at);
    pen.text({at.x + entry.indent(), at.y}, entry.text,
             {.colour = entry.paint ? 0 : pen.style().faint,
              .room = beside ? column_width + 10 - entry.indent() : column_width});
    at.x += width + 12;
  }
  if (beside) return {room.left, room.top, left - 14, room.bottom};
  return {room.left, at.y + 16, room.right, room.bottom};
}

}  // namespace spillcast::plot
