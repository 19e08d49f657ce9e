#include "profiler/plot/scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spillcast::plot {

bool shows(const Axis& axis, double value) {
  return std::abs(value) < 1e100 && (!axis.logarithmic || value > 1e-100);
}

Scale::Scale(const Axis& axis, std::vector<double> values, double most_steps)
    : logarithmic_(axis.logarithmic), ticks_(axis.ticks) {
  if (!ticks_.empty()) {
    low_ = place(ticks_.front().value);
    high_ = place(ticks_.back().value);
    const double margin = high_ > low_ ? (high_ - low_) / static_cast<double>(ticks_.size() - 1) / 2 : 0.5;
    low_ -= margin;
    high_ += margin;
    return;
  }
  if (values.empty()) values.push_back(1);
  const auto [least, most] = std::ranges::minmax(values);
  low_ = logarithmic_ ? place(least) : std::min(least, 0.0);
  high_ = logarithmic_ ? place(most) : std::max(most, 0.0);
  const double rough = std::max((high_ - low_) / most_steps, logarithmic_ || high_ == low_ ? 1 : 1e-100);
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough <= decade ? 1 : rough <= 2 * decade ? 2 : rough <= 5 * decade ? 5 : 10);
  low_ = std::floor(low_ / step) * step;
  high_ = std::max(std::ceil(high_ / step) * step, low_ + step);
  for (int index = 0; index <= std::lround((high_ - low_) / step); ++index) {
    const double value = logarithmic_ ? std::pow(10, low_ + index * step) : low_ + index * step;
    ticks_.push_back({value, fmt::format("{:g}", value)});
  }
}

double Scale::place(double value) const {
  return logarithmic_ ? std::log10(value) : value;
}

double Scale::widest_label() const {
  double widest = 0;
  for (const Axis::Tick& tick : ticks_) widest = std::max(widest, text_width(tick.label));
  return widest;
}

}  // namespace spillcast::plot
