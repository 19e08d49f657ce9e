#pragma once

#include <optional>
#include <vector>

#include "gui/layout/viewport.hpp"

namespace spillcast::gui {

/// A counter, under a tree of maxima, so that a peak shows at every zoom. The counter must outlive it.
class Curve {
 public:
  explicit Curve(const Counter& counter);

  const Counter& counter() const { return *counter_; }
  double peak() const { return peak_; }
  /// The values at the bottom and the top of its track. They take in zero and the capacity.
  double floor() const { return floor_; }
  double ceiling() const;
  /// Empty before the first sample.
  std::optional<double> value_at(Nanoseconds time) const;
  /// Each column's highest value, from 0 at the floor to 1 at the ceiling. NaN where there is none, as after
  /// `end`.
  std::vector<float> columns(const Projection& projection, Nanoseconds end) const;

 private:
  double highest(std::size_t first, std::size_t end) const;

  const Counter* counter_;
  std::vector<std::vector<double>> maxima_;
  double peak_ = 0;
  double floor_ = 0;
};

}  // namespace spillcast::gui
