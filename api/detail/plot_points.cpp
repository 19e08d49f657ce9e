#include "api/detail/plot_points.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.hpp"

namespace spillcast {

Chart chart_of_predictions(std::string title, std::string subtitle) {
  Chart chart{.title = std::move(title),
              .subtitle = std::move(subtitle),
              .marks_title = "Limited by",
              .missing_name = "Does not fit"};
  for (const BottleneckWording& name : bottleneck_wordings()) chart.marks.emplace_back(name.label);
  return chart;
}

std::string axis_title(const FigureWording& figure) {
  return fmt::format("{} ({})", figure.label, figure.unit);
}

ChartPoint chart_point(const Prediction& prediction, const FigureWording& figure, const std::string& name,
                       std::int64_t id) {
  const Figure* found = prediction.figure(std::string(figure.key));
  if (!prediction.fits || found == nullptr) {
    return {.note = name + "\n" + prediction.verdict,
            .missing = true,
            .label = prediction.fits ? "no such figure" : "does not fit",
            .id = id};
  }
  const std::span<const BottleneckWording> names = bottleneck_wordings();
  const auto mark = std::ranges::find(names, prediction.bottleneck, &BottleneckWording::key);
  ChartPoint point{.mark = mark == names.end() ? -1 : static_cast<int>(mark - names.begin()),
                   .shade = found->value / figure.per_unit,
                   .low = found->low / figure.per_unit,
                   .high = found->high / figure.per_unit,
                   .label = format_number(found->value / figure.per_unit),
                   .id = id};
  const std::string range =
      point.high > point.low
          ? fmt::format(", likely {} to {}", format_number(point.low), format_number(point.high))
          : "";
  point.note = fmt::format("{}\n{}: {} {}{}\nLimited by: {}", name, figure.label, point.label, figure.unit,
                           range, bottleneck_name(prediction.bottleneck));
  return point;
}

void set_bars(Chart& chart, std::vector<ChartPoint> points, const std::vector<std::string>& names) {
  chart.kind = Chart::Kind::bars;
  for (std::size_t index = points.size(); index-- > 0;) {
    points[index].x = points[index].shade;
    points[index].y = static_cast<double>(chart.y.ticks.size());
    chart.y.ticks.push_back({points[index].y, names[index]});
  }
  chart.series = {{"", std::move(points)}};
}

}  // namespace spillcast
