#include "sim/planner/search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "sim/planner/trial.hpp"
#include "sim/planner/walk.hpp"

namespace spillcast::planner {
namespace {

/// A plan that could gain less than this share is not worth a simulation.
constexpr double tolerance = 0.003;
/// The same within a kind that cannot win.
constexpr double alternative_tolerance = 0.03;
/// Of kinds whose promises are within this factor, the earlier goes first.
constexpr double like_promise = 1.01;
/// A kind whose bounds keep promising too much goes back in the queue: by this share for each trial in a row
/// that is far behind the best.
constexpr double distrust = 0.03;
constexpr double far_behind = 1.2;
/// How often a kind may fail to fit once the effort is spent.
constexpr std::int64_t patience = 3;
/// The most trials in a round. It is not the number of cores, or answers would depend on that.
constexpr std::int64_t widest_round = 16;
/// The part of the effort that may go to plans which could win but are not expected to.
constexpr double long_shots = 0.5;

class Search {
 public:
  Search(const Space& space, const Effort& effort)
      : space_(space), effort_(effort), kinds_(space.kinds.size()) {}

  Outcome run() {
    report();
    for_each(kinds_.size(), [&](std::size_t index) {
      const Kind& kind = space_.kinds[index];
      kinds_[index].walk = kind.bound ? best_first(kind) : climb(kind);
    });
    simulate(single_plans());
    while (simulate(contenders())) {
    }
    while (effort_.alternatives && simulate(alternatives())) {
    }
    return outcome();
  }

 private:
  struct KindState {
    std::unique_ptr<Walk> walk;
    std::optional<Found> best;
    std::int64_t trials = 0;
    /// Its trials in a row that did not fit or came nowhere near the best.
    int letdowns = 0;

    double cost() const { return best ? best->cost : HUGE_VAL; }
  };
  struct Pick {
    std::size_t kind;
    Point point;
  };

  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
    if (effort_.all_cores) return for_each_index(count, work);
    for (std::size_t index = 0; index < count; ++index) work(index);
  }

  /// The share of the effort. A full search of a small problem gets twice as much, since its plans are lumpy.
  double spent() const {
    constexpr std::int64_t small_trial = 3000;
    const bool doubled = effort_.steps >= Effort{}.steps && steps_ < trials_ * small_trial;
    return static_cast<double>(steps_) / static_cast<double>(std::max<std::int64_t>(effort_.steps, 1)) /
           (doubled ? 2 : 1);
  }

  void report() const {
    if (!effort_.progress || effort_.progress(std::min(1.0, spent()))) return;
    throw Error(ErrorKind::cancelled, "", "the search was stopped", "");
  }

  std::vector<Pick> single_plans() const {
    std::vector<Pick> picks;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      if (space_.kinds[index].knobs.empty()) picks.push_back({index, {}});
    }
    return picks;
  }

  /// Rounds widen as the search goes on, while many more are affordable.
  std::size_t width() const {
    const std::int64_t affordable = (effort_.steps - steps_) * trials_ / (4 * steps_ + 1);
    const bool brief = trials_ == 0 && effort_.steps < Effort{}.steps;
    return std::clamp<std::int64_t>(std::min(affordable, trials_ / 2), brief ? 1 : 2, widest_round);
  }

  /// A search that has found nothing goes on for longer, since its answer would be that nothing fits.
  bool is_spent() const {
    return std::isfinite(best_cost_) ? spent() >= 1 : spent() >= 4 && trials_ >= 4 * patience;
  }

  bool trials_are_dear() const { return steps_ > trials_ * (effort_.steps / 10); }

  bool add(std::vector<Pick>& picks, std::size_t kind, const Wanted& wanted) {
    std::vector<Point> points = kinds_[kind].walk->next(wanted);
    for (Point& point : points) picks.push_back({kind, std::move(point)});
    return !points.empty();
  }

  /// Of the kinds with bounds, the points that promise most.
  void add_promising(std::vector<Pick>& picks, double to_beat, double expected, bool coarse) {
    std::vector<std::size_t> open;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      if (space_.kinds[index].bound) open.push_back(index);
    }
    const auto promise = [&](std::size_t index) {
      return kinds_[index].walk->promise() * (1 + distrust * kinds_[index].letdowns);
    };
    for (const std::size_t full = picks.size() + width(); picks.size() < full && !open.empty();) {
      const double least = promise(*std::ranges::min_element(open, {}, promise));
      if (least >= expected) return;
      const auto first = std::ranges::find_if(
          open, [&](std::size_t index) { return promise(index) <= least * like_promise; });
      // Two points of one kind teach less than one each of two kinds.
      const bool once = trials_ == 0 || trials_are_dear();
      if (!add(picks, *first, {1, to_beat, expected, tolerance, coarse}) || once) open.erase(first);
    }
  }

  /// The points that could still be the best plan.
  std::vector<Pick> contenders() {
    const double to_beat = best_cost_ / (1 + tolerance);
    std::vector<Pick> picks;
    for (const bool long_shot : {false, true}) {
      if (!picks.empty() || (long_shot && spent() >= long_shots && std::isfinite(best_cost_))) break;
      const double expected = long_shot ? HUGE_VAL : std::min(to_beat, std::numeric_limits<double>::max());
      for (std::size_t index = 0; index < kinds_.size(); ++index) {
        if (!space_.kinds[index].bound && (kinds_[index].trials == 0 || !is_spent()))
          add(picks, index, {width(), to_beat, expected});
      }
      if (!is_spent()) add_promising(picks, to_beat, expected, false);
    }
    // Where trials are cheap, some go to the grid whatever is expected, lest fine turns use all the effort.
    if (!is_spent() && trials_ > 0 && !trials_are_dear()) add_promising(picks, to_beat, HUGE_VAL, true);
    return picks;
  }

  /// Where trials are dear, a kind gets one, and a smaller plan that is nearly as good will do.
  std::vector<Pick> alternatives() {
    constexpr double rough_tolerance = 0.3;
    const bool dear = trials_are_dear();
    std::vector<Pick> picks;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const KindState& state = kinds_[index];
      const Kind& kind = space_.kinds[index];
      if (!kind.bound || !kind.offered ||
          ((dear || spent() >= 1) && (state.best || state.trials >= patience)))
        continue;
      const double to_beat = state.cost() / (1 + alternative_tolerance);
      add(picks, index, {1, to_beat, to_beat, dear ? rough_tolerance : alternative_tolerance});
    }
    return picks;
  }

  bool simulate(const std::vector<Pick>& picks) {
    std::vector<Trial> trials(picks.size());
    for_each(picks.size(), [&](std::size_t index) {
      const auto& [kind, point] = picks[index];
      const std::optional<Found>& best = kinds_[kind].best;
      trials[index] = try_point(space_.kinds[kind], point, space_.margin, best ? &best->point : nullptr);
    });
    for (std::size_t index = 0; index < picks.size(); ++index) {
      KindState& state = kinds_[picks[index].kind];
      Trial& trial = trials[index];
      const double cost = trial.found ? trial.found->cost : HUGE_VAL;
      state.walk->record(picks[index].point, cost);
      ++state.trials;
      ++trials_;
      steps_ += trial.steps;
      best_cost_ = std::min(best_cost_, cost);
      state.letdowns = cost < far_behind * best_cost_ ? 0 : state.letdowns + 1;
      if (cost * least_gain < state.cost()) state.best = std::move(trial.found);
    }
    report();
    return !picks.empty();
  }

  Outcome outcome() {
    Outcome result{.simulated = trials_};
    for (KindState& state : kinds_) {
      result.considered += std::max(state.walk->considered(), state.trials);
      if (state.best) result.plans.push_back(std::move(*state.best));
    }
    std::ranges::stable_sort(result.plans, {}, &Found::cost);
    std::set<std::string> names;
    std::erase_if(result.plans, [&](const Found& found) { return !names.insert(found.kind).second; });
    return result;
  }

  const Space& space_;
  const Effort& effort_;
  std::vector<KindState> kinds_;
  double best_cost_ = HUGE_VAL;
  std::int64_t steps_ = 0;
  std::int64_t trials_ = 0;
};

}  // namespace

Outcome search(const Space& space, const Effort& effort) {
  return Search(space, effort).run();
}

}  // namespace spillcast::planner
