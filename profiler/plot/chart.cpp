#include "profiler/plot/chart.hpp"

#include <algorithm>
#include <cmath>

#include "profiler/plot/legend.hpp"
#include "profiler/plot/marks.hpp"

namespace spillcast {
namespace {

using namespace plot;

constexpr double margin = 14;
constexpr double panel_gap = 16;
constexpr double panel_heading = 20;
constexpr double tallest_bar_row = 48;
constexpr double slant_degrees = -35;
/// The sine of that.
constexpr double slant_drop = 0.574;
/// More names than this are thinned out rather than slanted.
constexpr std::size_t most_slanted = 40;

Scale scale_of(const Chart& chart, const Axis& axis, double ChartPoint::*coordinate, double most_steps) {
  const bool has_ranges = (chart.kind == Chart::Kind::bars) == (coordinate == &ChartPoint::x);
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      if (point.missing || !shows(chart.x, point.x) || !shows(chart.y, point.y)) continue;
      values.push_back(point.*coordinate);
      if (chart.diagonal_band > 1) values.insert(values.end(), {point.x, point.y});
      if (has_ranges && point.high > point.low && shows(axis, point.low))
        values.insert(values.end(), {point.low, point.high});
    }
  }
  return {axis, std::move(values), std::clamp(most_steps, 2.0, 8.0)};
}

void draw_diagonal(Pen& pen, const Panel& panel, double band) {
  const double low = panel.across.ticks().front().value;
  const double high = panel.across.ticks().back().value;
  pen.polygon({panel.at(low, low), panel.at(low, low * band), panel.at(high / band, high),
               panel.at(high, high), panel.at(high, high / band), panel.at(low * band, low)},
              with_opacity(pen.style().faint, 0.14));
  pen.line({panel.at(low, low), panel.at(high, high)}, pen.style().faint);
}

/// Lays the panels out in rows, with labels along the outer edges.
class Layout {
 public:
  Layout(Pen& pen, const Chart& chart, const Area& room)
      : pen_(pen),
        chart_(chart),
        count_(std::max<std::size_t>(chart.panels.size(), 1)),
        columns_(count_ <= 3 ? count_ : static_cast<std::size_t>(std::ceil(std::sqrt(count_)))),
        rows_((count_ + columns_ - 1) / columns_),
        across_(scale_of(chart, chart.x, &ChartPoint::x,
                         chart.diagonal_band > 1 ? 8 : room.width() / 130 / static_cast<double>(columns_))),
        up_(scale_of(chart, chart.y, &ChartPoint::y,
                     chart.diagonal_band > 1 ? 8 : room.height() / 55 / static_cast<double>(rows_))),
        y_label_room_(std::min(up_.widest_label(), 0.42 * room.width())),
        plots_(room) {
    plots_.left += std::max(y_label_room_ + (chart.y.title.empty() ? 8 : 30), 62.0);
    if (chart.kind == Chart::Kind::bars) plots_.right -= 44;
    const auto names = static_cast<double>(across_.ticks().size());
    slanted_ = !chart.x.ticks.empty() && chart.x.ticks.size() <= most_slanted &&
               across_.widest_label() > 34 && (across_.widest_label() + 6) * names > panel_width();
    x_label_room_ =
        slanted_ ? std::min({across_.widest_label(), 0.3 * room.height(), 130.0}) : across_.widest_label();
    plots_.bottom -= 42 + (slanted_ ? slant_drop * x_label_room_ : 0);
    if (chart.kind == Chart::Kind::bars) {
      plots_.bottom =
          std::min(plots_.bottom, plots_.top + tallest_bar_row * static_cast<double>(up_.ticks().size()));
    }
    if (plots_.width() < 40 || plots_.height() < 20) count_ = 0;
    pen.text({plots_.centre().x, plots_.bottom + 36 + (slanted_ ? slant_drop * x_label_room_ : 0)},
             chart.x.title, {.size = 13, .anchor = 0.5, .room = room.width()});
    pen.text({room.left + 4, plots_.centre().y}, chart.y.title,
             {.size = 13, .anchor = 0.5, .angle = -90, .room = room.height()});
  }

  void draw_panels() {
    const double heading = chart_.panels.empty() ? 0 : panel_heading;
    const double height = (plots_.height() + panel_gap) / static_cast<double>(rows_) - panel_gap;
    for (std::size_t index = 0; index < count_ && height > heading; ++index) {
      const std::size_t row = index / columns_;
      const double left = plots_.left + static_cast<double>(index % columns_) * (panel_width() + panel_gap);
      const double top = plots_.top + static_cast<double>(row) * (height + panel_gap);
      const Panel panel{across_, up_, {left, top + heading, left + panel_width(), top + height}};
      if (heading > 0)
        pen_.text({left, top + 8}, chart_.panels[index], {.bold = true, .room = panel_width()});
      draw_x_ticks(panel, index + columns_ >= count_);
      draw_y_ticks(panel, index % columns_ == 0);
      if (chart_.diagonal_band > 1) draw_diagonal(pen_, panel, chart_.diagonal_band);
      for (const Series& series : chart_.series) {
        if (series.panel == index) draw_series(pen_, chart_, panel, series);
      }
    }
  }

 private:
  double panel_width() const {
    return (plots_.width() + panel_gap) / static_cast<double>(columns_) - panel_gap;
  }

  void draw_x_ticks(const Panel& panel, bool labelled) {
    double last = -HUGE_VAL;
    for (const auto& [value, label] : across_.ticks()) {
      const double x = panel.x(value);
      if (x - last < (slanted_ ? 20 : x_label_room_ + 6)) continue;
      last = x;
      const Area& area = panel.area;
      pen_.line({{x, chart_.kind == Chart::Kind::cells ? area.bottom : area.top}, {x, area.bottom + 3}},
                pen_.style().grid);
      if (!labelled) continue;
      pen_.text({x + (slanted_ ? 3 : 0), area.bottom + (slanted_ ? 10 : 14)}, label,
                {.anchor = slanted_ ? 1 : 0.5, .angle = slanted_ ? slant_degrees : 0, .room = x_label_room_});
    }
  }

  void draw_y_ticks(const Panel& panel, bool labelled) {
    double last = HUGE_VAL;
    for (const auto& [value, label] : up_.ticks()) {
      const double y = panel.y(value);
      if (last - y < 14) continue;
      last = y;
      const Area& area = panel.area;
      pen_.line({{area.left - 3, y}, {chart_.kind == Chart::Kind::points ? area.right : area.left, y}},
                pen_.style().grid);
      if (labelled) pen_.text({area.left - 8, y}, label, {.anchor = 1, .room = y_label_room_});
    }
  }

  Pen& pen_;
  const Chart& chart_;
  std::size_t count_;
  std::size_t columns_;
  std::size_t rows_;
  Scale across_;
  Scale up_;
  double y_label_room_;
  double x_label_room_ = 0;
  bool slanted_ = false;
  Area plots_;
};

}  // namespace

Drawing draw(const Chart& chart, const Drawing::Style& style) {
  Drawing drawing{style, chart.title};
  Pen pen(drawing);
  const bool low = style.height < 420;
  Area room{margin, low ? 46.0 : 68.0, style.width - margin, style.height - (low ? 4 : margin)};
  pen.text({margin, low ? 14.0 : 22.0}, chart.title,
           {.size = low ? 14.0 : 17.0, .bold = true, .room = room.width()});
  pen.text({margin, low ? 32.0 : 45.0}, chart.subtitle, {.colour = style.faint, .room = room.width()});
  Layout(pen, chart, draw_legend(pen, chart, room)).draw_panels();
  return drawing;
}

}  // namespace spillcast
