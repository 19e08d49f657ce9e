#include "gui/layout/viewport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spillcast::gui {
namespace {

constexpr double least_label_spacing = 100;
constexpr int ticks_per_label = 5;

/// The first of 1, 2, 5, 10, 20... that reaches `least`.
double round_step(double least) {
  const double decade = std::pow(10.0, std::floor(std::log10(std::max(least, 1.0))));
  for (const double multiple : {1, 2, 5}) {
    if (decade * multiple >= least) return decade * multiple;
  }
  return decade * 10;
}

/// In the unit that suits `magnitude`, so that all the labels of a ruler agree.
std::string format_in_unit(double time, double resolution, double magnitude) {
  constexpr std::array units{"ns", "µs", "ms", "s"};
  const int unit = std::clamp(static_cast<int>(std::log10(std::max(magnitude, 1.0)) / 3), 0, 3);
  const int finest = static_cast<int>(std::floor(std::log10(std::max(resolution, 1.0))));
  return fmt::format("{:.{}f} {}", time / std::pow(1e3, unit), std::max(0, 3 * unit - finest), units[unit]);
}

}  // namespace

Viewport Viewport::zoomed(double x, double factor) const {
  // Far along the axis, a double no longer tells neighbouring nanoseconds apart.
  const double new_length = std::max({length() / factor, shortest_view_ns, std::abs(end) * 1e-13});
  const double new_start = time_at(x) - new_length * x / width;
  return {new_start, new_start + new_length, width};
}

Viewport Viewport::panned(double pixels) const {
  return {time_at(pixels), time_at(pixels) + length(), width};
}

Viewport Viewport::within(double first, double last) const {
  const double shortest = std::max(shortest_view_ns, std::abs(last) * 1e-13);
  const double new_length = std::max(std::min(length(), last - first), shortest);
  const double new_start = std::max(first, std::min(start, last - new_length));
  return {new_start, new_start + new_length, width};
}

Nanoseconds Projection::time_at(double x) const {
  return origin_ + std::llround(start_ + x / scale_);
}

std::vector<Tick> ruler_ticks(const Viewport& view) {
  const double step = round_step(view.length() / view.width * least_label_spacing);
  const double minor = step / ticks_per_label;
  std::vector<Tick> ticks;
  for (auto index = static_cast<std::int64_t>(std::ceil(view.start / minor));; ++index) {
    const double time = static_cast<double>(index) * minor;
    if (time > view.end) return ticks;
    ticks.push_back(
        {view.x_of(time), index % ticks_per_label == 0 ? format_in_unit(time, step, view.end) : ""});
  }
}

std::string format_instant(double time, double resolution) {
  return format_in_unit(time, resolution, std::abs(time));
}

}  // namespace spillcast::gui
