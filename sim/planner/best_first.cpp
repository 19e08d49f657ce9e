#include <algorithm>
#include <cmath>

#include "sim/planner/walk.hpp"

namespace spillcast::planner {
namespace {

/// How much of a simulated point's excess over its bound is expected of a point one knob away.
constexpr double likeness = 0.75;
/// Beside a point that did not fit, others go back in the queue by this factor.
constexpr double doubt = 1.02;

class BestFirst final : public Walk {
 public:
  explicit BestFirst(const Kind& kind) : kind_(kind) {
    Point point(kind.knobs.size());
    do {
      ++considered_;
      const double bound = kind.bound(point);
      if (std::isfinite(bound)) open_.push_back({point, bound, bound});
    } while (advance(kind, point));
  }

  std::vector<Point> next(const Wanted& wanted) override {
    std::erase_if(open_, [&](const Open& open) { return open.bound >= wanted.ceiling; });
    std::vector<Point> points;
    while (points.size() < wanted.count && !open_.empty()) {
      const double least = std::ranges::min_element(open_, {}, &Open::expected)->expected;
      if (least >= wanted.expected) break;
      const auto simplest = std::ranges::find_if(
          open_, [&](const Open& open) { return open.expected <= least * (1 + wanted.tie); });
      points.push_back(std::move(simplest->point));
      open_.erase(simplest);
    }
    return points;
  }

  void record(const Point& point, double cost) override {
    std::erase_if(open_, [&](const Open& open) { return open.point == point; });
    const double bound = kind_.bound(point);
    if (!std::isfinite(bound) || bound <= 0) return;
    for (Open& open : open_) {
      const double apart = distance(open.point, point);
      if (!std::isfinite(cost)) {
        if (apart < 2) open.expected *= doubt;
      } else if (apart < open.nearest) {
        open.nearest = apart;
        open.expected = open.bound * (1 + std::max(0.0, cost / bound - 1) * std::pow(likeness, apart));
      }
    }
  }

  double floor() const override {
    return open_.empty() ? HUGE_VAL : std::ranges::min_element(open_, {}, &Open::bound)->bound;
  }
  std::int64_t considered() const override { return considered_; }

 private:
  struct Open {
    Point point;
    double bound = 0;
    /// The bound, raised as that of the nearest simulated point had to be.
    double expected = 0;
    double nearest = HUGE_VAL;
  };

  /// In knobs turned all the way; the least turn counts for half.
  double distance(const Point& a, const Point& b) const {
    double sum = 0;
    for (std::size_t knob = 0; knob < a.size(); ++knob) {
      const auto turn = static_cast<double>(std::abs(a[knob] - b[knob]));
      if (turn > 0) sum += 0.5 + 0.5 * turn / static_cast<double>(kind_.knobs[knob].values - 1);
    }
    return sum;
  }

  const Kind& kind_;
  /// In the grid's order.
  std::vector<Open> open_;
  std::int64_t considered_ = 0;
};

}  // namespace

std::unique_ptr<Walk> best_first(const Kind& kind) {
  return std::make_unique<BestFirst>(kind);
}

}  // namespace spillcast::planner
