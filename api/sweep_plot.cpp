#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "api/detail/plot_points.hpp"
#include "api/detail/quantity.hpp"
#include "api/detail/sweep_grid.hpp"
#include "api/plots.hpp"
#include "api/sweep_report.hpp"

namespace spillcast {
namespace {

constexpr std::string_view per_price = "speed_per_price";
/// Values that span a wider ratio get a logarithmic scale.
constexpr double widest_linear_ratio = 40;

/// The places of the keys that have more than one value, or else of the first key.
std::vector<std::size_t> moving_keys(const std::vector<Variation>& vary) {
  std::vector<std::size_t> moving;
  for (std::size_t axis = 0; axis < vary.size(); ++axis) {
    if (vary[axis].values.size() > 1) moving.push_back(axis);
  }
  if (moving.empty()) moving.push_back(0);
  return moving;
}

/// A tick for each value, in their order, at 0, 1, 2...
Axis axis_of_names(const Variation& variation) {
  Axis axis{variation.key};
  for (const std::string& value : variation.values)
    axis.ticks.push_back({static_cast<double>(axis.ticks.size()), short_value(variation, value)});
  return axis;
}

/// The same, but rising numbers lie where they belong, on whichever scale spreads them better.
Axis axis_of_amounts(const Variation& variation) {
  Axis axis = axis_of_names(variation);
  std::vector<double> amounts;
  const std::optional<Quantity> first = quantity_of(variation.values.front());
  for (const std::string& value : variation.values) {
    const std::optional<Quantity> quantity = quantity_of(value);
    const std::optional<double> amount = quantity && first && quantity->prefix == first->prefix
                                             ? quantity->amount(variation.key)
                                             : std::nullopt;
    if (!amount || (!amounts.empty() && *amount <= amounts.back())) return axis;
    amounts.push_back(*amount);
  }
  if (variation.key == "machine.gpu" || variation.key.starts_with("model.name")) return axis;
  const double middle = std::midpoint(amounts[(amounts.size() - 1) / 2], amounts[amounts.size() / 2]);
  const double geometric = std::sqrt(amounts.front() * amounts.back());
  const bool crowds_low =
      std::abs(middle - geometric) < std::abs(middle - std::midpoint(amounts.front(), amounts.back()));
  if (crowds_low && amounts.front() == 0) return axis;
  axis.logarithmic = crowds_low && amounts.back() >= 8 * amounts.front();
  for (std::size_t index = 0; index < amounts.size(); ++index) axis.ticks[index].value = amounts[index];
  return axis;
}

std::vector<ChartPoint> points_of(const Sweep& sweep, const FigureWording& figure, bool priced) {
  std::vector<ChartPoint> points;
  points.reserve(sweep.points.size());
  for (const SweepPoint& point : sweep.points) {
    std::vector<std::string> name;
    name.reserve(sweep.vary.size());
    for (std::size_t axis = 0; axis < sweep.vary.size(); ++axis)
      name.push_back(sweep.vary[axis].key + " = " + point.values[axis]);
    FigureWording scaled = figure;
    if (priced) scaled.per_unit = point.price.value_or(1) / price_unit;
    if (priced && !point.price) scaled.key = {};
    ChartPoint& added =
        points.emplace_back(chart_point(point.prediction, scaled, join(name, ", "), std::ssize(points)));
    if (scaled.key.empty() && point.prediction.fits) added.label = "no price";
    if (!point.plan.empty()) added.note += "\n" + point.plan;
  }
  return points;
}

bool spans_decades(const std::vector<ChartPoint>& points) {
  double least = HUGE_VAL;
  double most = 0;
  for (const ChartPoint& point : points) {
    if (point.missing) continue;
    least = std::min(least, point.shade);
    most = std::max(most, point.shade);
  }
  return least > 0 && most > widest_linear_ratio * least;
}

void rank_as_bars(Chart& chart, std::vector<ChartPoint> points, const Variation& machines) {
  std::ranges::stable_sort(points, std::greater{},
                           [](const ChartPoint& point) { return point.missing ? -1 : point.shade; });
  std::vector<std::string> names;
  names.reserve(points.size());
  for (const ChartPoint& point : points) names.push_back(short_value(machines, machines.values[point.id]));
  set_bars(chart, std::move(points), names);
}

/// The first key runs across. The second makes rows or lines, and the others panels.
void arrange(Chart& chart, std::vector<ChartPoint> points, const Sweep& sweep,
             const std::vector<std::size_t>& keys) {
  const bool cells = chart.kind == Chart::Kind::cells;
  const std::size_t lines = keys.size() > 1 && !cells ? sweep.vary[keys[1]].values.size() : 1;
  for (ChartPoint& point : points) {
    const std::vector<std::size_t> places = places_of(point.id, sweep.vary);
    const auto name_in = [&](std::size_t axis) {
      return short_value(sweep.vary[axis], sweep.vary[axis].values[places[axis]]);
    };
    std::vector<std::string> heading;
    std::size_t panel = 0;
    for (std::size_t rank = 2; rank < keys.size(); ++rank) {
      const Variation& variation = sweep.vary[keys[rank]];
      panel = panel * variation.values.size() + places[keys[rank]];
      heading.push_back(variation.key.substr(variation.key.find('.') + 1) + " = " + name_in(keys[rank]));
    }
    if (!heading.empty() && panel == chart.panels.size()) chart.panels.push_back(join(heading, ", "));
    const std::size_t index = panel * lines + (lines > 1 ? places[keys[1]] : 0);
    if (index >= chart.series.size()) chart.series.resize(index + 1);
    Series& series = chart.series[index];
    if (series.points.empty()) series = {lines > 1 ? name_in(keys[1]) : "", {}, !cells, panel};
    point.x = chart.x.ticks[places[keys[0]]].value;
    point.y = cells ? static_cast<double>(places[keys[1]]) : point.shade;
    if (lines > 1) point.low = point.high = 0;  // bands would hide one another
    series.points.push_back(std::move(point));
  }
}

Drawing::Style file_style(const Chart& chart) {
  if (chart.kind == Chart::Kind::bars)
    return {.width = 900,
            .height = std::clamp(124 + 44.0 * static_cast<double>(chart.y.ticks.size()), 260.0, 4000.0)};
  const std::size_t panels = chart.panels.size();
  return {.width = panels > 1 ? 1280.0 : 900.0, .height = panels > 6 ? 1000.0 : panels > 3 ? 820.0 : 560.0};
}

}  // namespace

void check_plot(const std::vector<Variation>& vary, const SweepPlot& plot) {
  if (!plot.figure.empty() && plot.figure != per_price) figure_wording(plot.figure, "--figure");
  const std::vector<Variation> checked = checked_variations(vary, max_sweep_points);
  const std::vector<std::size_t> keys = moving_keys(checked);
  std::size_t panels = 1;
  for (std::size_t rank = 2; rank < keys.size(); ++rank) panels *= checked[keys[rank]].values.size();
  if (panels > max_plot_panels) {
    throw bad_input(
        "--plot",
        fmt::format("the keys after the first two would make {} small plots, past the limit of {}", panels,
                    max_plot_panels),
        "Put the two keys with the most values first, or give the others fewer.");
  }
  if (plot.lines && keys.size() > 1 && checked[keys[1]].values.size() > max_plot_lines) {
    throw bad_input(
        "--lines",
        fmt::format("{} would make {} lines, past the limit of {}", printable(checked[keys[1]].key),
                    checked[keys[1]].values.size(), max_plot_lines),
        "Put that key first, or draw a heat map.");
  }
}

Drawing draw(const Sweep& sweep, const SweepPlot& plot, const std::optional<Drawing::Style>& style) {
  check_plot(sweep.vary, plot);
  const auto is_ranked_by_price = [](const SweepPoint& point) { return point.rank && point.price; };
  const bool priced = plot.figure == per_price ||
                      (plot.figure.empty() && std::ranges::any_of(sweep.points, is_ranked_by_price));
  FigureWording figure = figure_wording(priced || plot.figure.empty() ? sweep.speed : plot.figure);
  const std::string unit = priced ? fmt::format("{} per {} of price", figure.unit, format_number(price_unit))
                                  : std::string(figure.unit);
  figure.unit = unit;
  const std::vector<std::size_t> keys = moving_keys(sweep.vary);
  const Variation& first = sweep.vary[keys[0]];
  const std::string against = first.key + (keys.size() > 1 ? " and " + sweep.vary[keys[1]].key : "");
  Chart chart =
      chart_of_predictions(fmt::format("{} by {}", priced ? "Speed per price" : axis_title(figure), against),
                           "Predicted: " + sweep.subject);
  std::vector<ChartPoint> points = points_of(sweep, figure, priced);
  for (const ChartPoint& point : points) {
    if (point.missing && sweep.points[point.id].prediction.fits)
      chart.missing_name = priced ? "No fit, or no price" : "No fit, or no figure";
  }
  if (keys.size() == 1 && first.key == "machine") {
    chart.x.title = axis_title(figure);
    rank_as_bars(chart, std::move(points), first);
  } else if (keys.size() == 1 || plot.lines) {
    chart.x = axis_of_amounts(first);
    chart.y = {axis_title(figure), spans_decades(points)};
    chart.series_title = sweep.vary[keys[keys.size() > 1 ? 1 : 0]].key;
    arrange(chart, std::move(points), sweep, keys);
  } else {
    chart.kind = Chart::Kind::cells;
    chart.x = axis_of_names(first);
    chart.y = axis_of_names(sweep.vary[keys[1]]);
    chart.shade = {priced ? fmt::format("Per {} of price", format_number(price_unit)) : unit,
                   spans_decades(points)};
    arrange(chart, std::move(points), sweep, keys);
  }
  return draw(chart, style.value_or(file_style(chart)));
}

}  // namespace spillcast
