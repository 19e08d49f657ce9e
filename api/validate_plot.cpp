#include <fmt/format.h>

#include <algorithm>

#include "api/validate_runs.hpp"
#include "profiler/plot/chart.hpp"

namespace spillcast {
namespace {

constexpr double band = 1.25;

Chart chart_of(const std::string& title, const Score& score, const std::string& units) {
  const std::string errors = fmt::format("Median error {:.1f}%, p90 {:.1f}%, over {} rows. ",
                                         100 * score.median_error, 100 * score.p90_error, score.rows);
  return {.title = title,
          .subtitle = (score.rows > 0 ? errors : "") + fmt::format("The band is a factor of {}.", band),
          .x = {"measured (" + units + ")", true},
          .y = {"predicted", true},
          .diagonal_band = band};
}

void add_point(Chart& chart, const std::string& name, ChartPoint point) {
  auto series = std::ranges::find(chart.series, name, &Series::name);
  if (series == chart.series.end()) series = chart.series.insert(series, {name});
  series->points.push_back(std::move(point));
}

}  // namespace

std::string to_svg(const RunValidation& validation, const std::string& title) {
  Chart chart = chart_of(title, validation.overall, "tokens/s, seconds or GB");
  chart.subtitle += " Hollow: not scored.";
  for (const RunRow& row : validation.rows) {
    for (const RunFigure& figure : row.measured) {
      if (!figure.predicted) continue;
      const double unit = figure.key.ends_with("_bytes") ? 1e9 : 1;
      add_point(
          chart, row.engine,
          {figure.measured / unit, *figure.predicted / unit, row.id + ": " + figure.key, !row.scored()});
    }
  }
  return to_svg(draw(chart));
}

std::string to_svg(const Validation& validation) {
  Chart chart = chart_of("Predicted against measured", validation.overall, "microseconds");
  for (const KernelRow& row : validation.kernels) {
    if (!row.problem.empty()) continue;
    add_point(chart, row.type, {1e6 * row.measured_s, 1e6 * row.predicted_s, row.gpu + ": " + row.sizes});
  }
  return to_svg(draw(chart));
}

}  // namespace spillcast
