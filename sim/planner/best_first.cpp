#include <algorithm>
#include <cmath>
#include <set>

#include "sim/planner/walk.hpp"

namespace spillcast::planner {
namespace {

/// How much of a simulated point's excess over its bound is expected of a point one knob away.
constexpr double likeness = 0.75;
/// A greater excess is mostly that point's own, as when a large tensor just fails to fit.
constexpr double most_excess = 0.3;
/// Beside a point that did not fit, others go back in the queue by this factor.
constexpr double doubt = 1.02;
/// Fine knobs are turned beside points that cost no more than this, over the best of the kind.
constexpr double promising = 1.25;

class BestFirst final : public Walk {
 public:
  explicit BestFirst(const Kind& kind) : kind_(kind) {
    Point point(kind.knobs.size());
    do open(point);
    while (advance(kind, point));
    open_around_leaders();
    renew_promise();
  }

  std::vector<Point> next(const Wanted& wanted) override {
    std::vector<Point> points;
    while (points.size() < wanted.count) {
      const auto allowed = [&](const Open& entry) {
        return entry.bound < wanted.ceiling && !(wanted.coarse && entry.turned);
      };
      double least = wanted.expected;
      for (const Open& entry : open_) {
        if (allowed(entry)) least = std::min(least, entry.expected);
      }
      if (least == wanted.expected) break;
      const auto simplest = std::ranges::find_if(open_, [&](const Open& entry) {
        return allowed(entry) && entry.expected <= least * (1 + wanted.tie);
      });
      points.push_back(std::move(simplest->point));
      open_.erase(simplest);
    }
    renew_promise();
    return points;
  }

  void record(const Point& point, double cost) override {
    least_cost_ = std::min(least_cost_, cost);
    std::erase_if(open_,
                  [&](const Open& entry) { return entry.bound >= least_cost_ || entry.point == point; });
    turned_.insert(point);
    const double bound = kind_.bound(point);
    if (!std::isfinite(bound) || bound <= 0) return renew_promise();
    // A point that missed by a little may fit once a fine knob is turned.
    if ((std::isfinite(cost) ? cost : bound) <= promising * least_cost_) open_around(point);
    for (Open& entry : open_) {
      const double apart = distance(entry.point, point);
      if (!std::isfinite(cost)) {
        if (apart < 2) entry.expected *= doubt;
      } else if (apart < entry.nearest) {
        entry.nearest = apart;
        entry.expected =
            entry.bound * (1 + std::clamp(cost / bound - 1, 0.0, most_excess) * std::pow(likeness, apart));
      }
    }
    renew_promise();
  }

  double promise() const override { return promise_; }
  std::int64_t considered() const override { return considered_; }

 private:
  struct Open {
    Point point;
    double bound = 0;
    /// The bound, raised as that of the nearest simulated point had to be.
    double expected = 0;
    bool turned = false;
    double nearest = HUGE_VAL;
  };

  /// The best may lie between two points of the grid, both of which would be pruned before they are
  /// simulated. So fine knobs are turned at once beside the leader for each value of the first knob.
  void open_around_leaders() {
    if (open_.empty() || kind_.knobs.empty()) return;
    std::vector<Open> leaders(kind_.knobs.front().values, {.bound = HUGE_VAL});
    for (const Open& entry : open_) {
      if (entry.bound < leaders[entry.point[0]].bound) leaders[entry.point[0]] = entry;
    }
    renew_promise();
    for (const Open& leader : leaders) {
      if (leader.bound <= promising * promise_) open_around(leader.point);
    }
  }

  void renew_promise() {
    promise_ = open_.empty() ? HUGE_VAL : std::ranges::min_element(open_, {}, &Open::expected)->expected;
  }

  void open(const Point& point) {
    ++considered_;
    const double bound = kind_.bound(point);
    if (bound < least_cost_) open_.push_back({point, bound, bound, is_turned(point)});
  }

  void open_around(const Point& centre) {
    for (std::size_t knob = 0; knob < centre.size(); ++knob) {
      if (!kind_.knobs[knob].fine) continue;
      Point point = centre;
      for (point[knob] = 0; point[knob] < kind_.knobs[knob].values; ++point[knob]) {
        if (is_turned(point) && turned_.insert(point).second) open(point);
      }
    }
  }

  bool is_turned(const Point& point) const {
    for (std::size_t knob = 0; knob < point.size(); ++knob) {
      if (kind_.knobs[knob].fine && point[knob] > 0) return true;
    }
    return false;
  }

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
  /// In the grid's order, and then as they were found.
  std::vector<Open> open_;
  /// The points off the grid that have been bounded.
  std::set<Point> turned_;
  double least_cost_ = HUGE_VAL;
  double promise_ = HUGE_VAL;
  std::int64_t considered_ = 0;
};

}  // namespace

std::unique_ptr<Walk> best_first(const Kind& kind) {
  return std::make_unique<BestFirst>(kind);
}

}  // namespace spillcast::planner
