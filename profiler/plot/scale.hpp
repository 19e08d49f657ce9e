#pragma once

#include "profiler/plot/chart.hpp"
#include "profiler/plot/pen.hpp"

namespace spillcast::plot {

bool shows(const Axis& axis, double value);

/// Places values along an axis.
class Scale {
 public:
  /// From one round number to another around `values`, in at most `most_steps` steps; or, for an axis with
  /// its own ticks, from half a step before the first to half a step after the last.
  Scale(const Axis& axis, std::vector<double> values, double most_steps);

  /// 0 at the low end and 1 at the high end.
  double share(double value) const { return (place(value) - low_) / (high_ - low_); }
  const std::vector<Axis::Tick>& ticks() const { return ticks_; }
  double widest_label() const;

 private:
  double place(double value) const;

  bool logarithmic_;
  /// On a logarithmic axis they are exponents of ten.
  double low_ = 0;
  double high_ = 1;
  std::vector<Axis::Tick> ticks_;
};

/// One plot of a chart.
struct Panel {
  const Scale& across;
  const Scale& up;
  Area area;

  double x(double value) const { return area.left + area.width() * across.share(value); }
  double y(double value) const { return area.bottom - area.height() * up.share(value); }
  Point at(double x_value, double y_value) const { return {x(x_value), y(y_value)}; }
};

}  // namespace spillcast::plot
