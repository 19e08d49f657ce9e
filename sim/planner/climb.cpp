#include <algorithm>
#include <cmath>
#include <set>

#include "sim/planner/walk.hpp"

namespace spillcast::planner {
namespace {

/// A grid this small is walked to its end, once the climb has stopped.
constexpr double small_grid = 128;

class Climb final : public Walk {
 public:
  explicit Climb(const Kind& kind) : kind_(kind) {
    for (const Knob& knob : kind.knobs) {
      best_.push_back(knob.fills ? 0 : knob.start);
      grid_ *= static_cast<double>(walked_values(knob));
    }
  }

  std::vector<Point> next(const Wanted& wanted) override {
    std::vector<Point> points;
    const auto offer = [&](const Point& point) {
      if (points.size() < wanted.count && given_.insert(point).second) points.push_back(point);
    };
    offer(best_);
    if (!points.empty()) return points;
    for (const Point& point : around(best_)) offer(point);
    // Where nothing fits yet, the circle widens.
    for (std::size_t index = 0; points.empty() && !std::isfinite(cost_) && index < misses_.size(); ++index) {
      for (const Point& point : around(misses_[index])) offer(point);
    }
    if (points.empty() && grid_ <= small_grid && !std::isfinite(wanted.expected)) {
      Point point(best_.size());
      do offer(point);
      while (advance(kind_, point));
    }
    return points;
  }

  void record(const Point& point, double cost) override {
    given_.insert(point);
    if (!std::isfinite(cost)) misses_.push_back(point);
    if (cost * least_gain >= cost_) return;
    cost_ = cost;
    best_ = point;
  }

  double promise() const override { return 0; }
  std::int64_t considered() const override { return std::ssize(given_); }

 private:
  /// Each knob turned by 1, 2, 3, 6, 12... and to its ends, the short turns first.
  std::vector<Point> around(const Point& centre) const {
    std::vector<Point> points;
    std::int64_t longest = 0;
    for (const Knob& knob : kind_.knobs) longest = std::max(longest, walked_values(knob));
    for (std::int64_t turn = 1; turn < 2 * longest; turn += turn < 3 ? 1 : turn) {
      for (std::size_t knob = 0; knob < centre.size(); ++knob) {
        for (const std::int64_t value : {centre[knob] + turn, centre[knob] - turn}) {
          points.emplace_back(centre)[knob] =
              std::clamp<std::int64_t>(value, 0, walked_values(kind_.knobs[knob]) - 1);
        }
      }
    }
    return points;
  }

  const Kind& kind_;
  double grid_ = 1;
  Point best_;
  double cost_ = HUGE_VAL;
  std::set<Point> given_;
  std::vector<Point> misses_;
};

}  // namespace

std::unique_ptr<Walk> climb(const Kind& kind) {
  return std::make_unique<Climb>(kind);
}

}  // namespace spillcast::planner
