#include "profiler/plot/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "base/value.hpp"

namespace spillcast {
namespace {

// In pixels. The plot is square, with the legend on its right.
constexpr double left = 76;
constexpr double top = 68;
constexpr double side = 520;
constexpr double width = left + side + 170;
constexpr double height = top + side + 56;

/// Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr auto colours =
    name_list("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#000000");

std::string escaped(std::string_view text) {
  // The trip through JSON replaces invalid UTF-8, which XML does not allow.
  const Value valid = parse_json(json_string(printable(text)), "");
  std::string result;
  for (const char letter : valid.text()) {
    result += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : std::string{letter};
  }
  return result;
}

bool shows(const Axis& axis, double value) {
  return std::abs(value) < 1e100 && (!axis.logarithmic || value > 1e-100);
}

bool shows(const Chart& chart, const ChartPoint& point) {
  return shows(chart.x, point.x) && shows(chart.y, point.y);
}

/// From one round number to another. On a logarithmic axis they are exponents of ten.
class Scale {
 public:
  Scale(const Axis& axis, std::vector<double> values) : logarithmic_(axis.logarithmic) {
    if (values.empty()) values.push_back(1);
    const auto [least, most] = std::ranges::minmax(values);
    low_ = logarithmic_ ? std::log10(least) : std::min(least, 0.0);
    high_ = logarithmic_ ? std::log10(most) : std::max(most, 0.0);
    constexpr double most_steps = 8;
    const double rough = std::max((high_ - low_) / most_steps, logarithmic_ || high_ == low_ ? 1 : 1e-100);
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    step_ = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
    low_ = std::floor(low_ / step_) * step_;
    high_ = std::max(std::ceil(high_ / step_) * step_, low_ + step_);
  }

  double pixels(double value) const {
    return side * ((logarithmic_ ? std::log10(value) : value) - low_) / (high_ - low_);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int index = 0; index <= std::lround((high_ - low_) / step_); ++index) {
      values.push_back(logarithmic_ ? std::pow(10, low_ + index * step_) : low_ + index * step_);
    }
    return values;
  }

 private:
  bool logarithmic_;
  double low_;
  double high_;
  double step_;
};

Scale scale_of(const Chart& chart, const Axis& axis, double ChartPoint::*coordinate) {
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (const ChartPoint& point : series.points) {
      if (!shows(chart, point)) continue;
      values.push_back(point.*coordinate);
      if (chart.diagonal_band > 1) values.insert(values.end(), {point.x, point.y});
    }
  }
  return {axis, std::move(values)};
}

struct Frame {
  Scale across;
  Scale up;

  double x(double value) const { return left + across.pixels(value); }
  double y(double value) const { return top + side - up.pixels(value); }
  std::string at(double x_value, double y_value) const {
    return fmt::format("{:.1f},{:.1f} ", x(x_value), y(y_value));
  }
};

std::string label(double x, double y, std::string_view text, std::string_view attributes = {}) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

std::string grid(const Chart& chart, const Frame& frame) {
  std::string svg;
  for (const double tick : frame.across.ticks()) {
    svg += fmt::format("<path d='M{:.1f} {}v{}' stroke='#e2e2e2'/>", frame.x(tick), top, side);
    svg += label(frame.x(tick), top + side + 18, fmt::format("{:g}", tick), "text-anchor='middle'");
  }
  for (const double tick : frame.up.ticks()) {
    svg += fmt::format("<path d='M{} {:.1f}h{}' stroke='#e2e2e2'/>", left, frame.y(tick), side);
    svg += label(left - 8, frame.y(tick) + 4, fmt::format("{:g}", tick), "text-anchor='end'");
  }
  return svg + label(left + side / 2, height - 14, chart.x.title, "text-anchor='middle'") +
         label(-top - side / 2, 20, chart.y.title, "text-anchor='middle' transform='rotate(-90)'");
}

std::string diagonal(const Frame& frame, double band) {
  const double low = frame.across.ticks().front();
  const double high = frame.across.ticks().back();
  const std::string start = frame.at(low, low);
  const std::string end = frame.at(high, high);
  return fmt::format("<polygon points='{}' fill='#888' opacity='0.18'/>\n",
                     start + frame.at(low, low * band) + frame.at(high / band, high) + end +
                         frame.at(high, high / band) + frame.at(low * band, low)) +
         fmt::format("<polyline points='{}' stroke='#777'/>\n", start + end);
}

std::string marks(const Chart& chart, const Frame& frame, const Series& series) {
  std::string line;
  std::string dots;
  for (const ChartPoint& point : series.points) {
    if (!shows(chart, point)) continue;
    line += frame.at(point.x, point.y);
    dots +=
        fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.2' fill-opacity='{}'><title>{}</title></circle>\n",
                    frame.x(point.x), frame.y(point.y), point.hollow ? 0 : 0.75, escaped(point.note));
  }
  return (series.joined ? "<polyline points='" + line + "' fill='none' stroke-width='2'/>\n" : "") + dots;
}

}  // namespace

std::string to_svg(const Chart& chart) {
  const Frame frame{scale_of(chart, chart.x, &ChartPoint::x), scale_of(chart, chart.y, &ChartPoint::y)};
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='13' fill='#222'>\n<rect width='{0}' height='{1}' fill='#fff'/>\n",
      width, height);
  svg += label(left, 28, chart.title, "font-size='17' font-weight='bold'");
  svg += label(left, 50, chart.subtitle, "fill='#555'") + grid(chart, frame);
  if (chart.diagonal_band > 1) svg += diagonal(frame, chart.diagonal_band);
  for (std::size_t index = 0; index < chart.series.size(); ++index) {
    const double row = top + 10 + 22 * static_cast<double>(index);
    svg += fmt::format("<g fill='{0}' stroke='{0}'>\n{1}<circle cx='{2}' cy='{3}' r='4'/></g>\n",
                       colours[index % colours.size()], marks(chart, frame, chart.series[index]),
                       left + side + 24, row);
    svg += label(left + side + 36, row + 4, chart.series[index].name);
  }
  return svg + "</svg>\n";
}

}  // namespace spillcast
