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
/// The most trials of one kind in a round. It is not the number of cores, or answers would depend on that.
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
    simulate(seeds());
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
    std::int64_t last_steps = 0;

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

  double spent() const {
    return static_cast<double>(steps_) / static_cast<double>(std::max<std::int64_t>(effort_.steps, 1));
  }

  void report() const {
    if (!effort_.progress || effort_.progress(std::min(1.0, spent()))) return;
    throw Error(ErrorKind::cancelled, "", "the search was stopped", "");
  }

  std::vector<Pick> seeds() const {
    std::vector<Pick> picks;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const Kind& kind = space_.kinds[index];
      for (Point point : kind.seeds) {
        for (std::size_t knob = 0; knob < point.size(); ++knob) point[knob] *= kind.knobs[knob].fills ? 0 : 1;
        picks.push_back({index, std::move(point)});
      }
    }
    return picks;
  }

  /// Rounds widen as a kind goes on, while many more are affordable.
  std::size_t width(const KindState& state) const {
    const std::int64_t affordable = (effort_.steps - steps_) / (4 * state.last_steps + 1);
    return std::clamp<std::int64_t>(std::min(affordable, state.trials), 1, widest_round);
  }

  void add(std::vector<Pick>& picks, std::size_t kind, const Wanted& wanted) {
    for (Point& point : kinds_[kind].walk->next(wanted)) picks.push_back({kind, std::move(point)});
  }

  /// From the kinds that could still hold the best plan.
  std::vector<Pick> contenders() {
    const double to_beat = best_cost_ / (1 + tolerance);
    std::vector<Pick> picks;
    for (const bool long_shot : {false, true}) {
      if (!picks.empty() || (long_shot && spent() >= long_shots)) break;
      for (std::size_t index = 0; index < kinds_.size(); ++index) {
        const KindState& state = kinds_[index];
        if (state.walk->floor() >= to_beat) continue;
        // A search that has found nothing goes on for longer, since its answer would be that nothing fits.
        if (state.trials > 0 && spent() >= (std::isfinite(best_cost_) ? 1 : 4)) {
          complete_ = false;
          continue;
        }
        const double expected = long_shot ? HUGE_VAL : std::min(to_beat, std::numeric_limits<double>::max());
        add(picks, index, {width(state), state.cost() / (1 + tolerance), expected, tolerance});
      }
    }
    return picks;
  }

  std::vector<Pick> alternatives() {
    constexpr std::int64_t patience = 4;
    std::vector<Pick> picks;
    for (std::size_t index = 0; index < kinds_.size(); ++index) {
      const KindState& state = kinds_[index];
      if (state.best ? spent() >= long_shots : state.trials >= patience && spent() >= 1) continue;
      const double to_beat = state.cost() / (1 + alternative_tolerance);
      if (space_.kinds[index].bound) add(picks, index, {1, to_beat, to_beat, alternative_tolerance});
    }
    return picks;
  }

  bool simulate(const std::vector<Pick>& picks) {
    std::vector<Trial> trials(picks.size());
    for_each(picks.size(), [&](std::size_t index) {
      trials[index] = try_point(space_.kinds[picks[index].kind], picks[index].point, space_.margin);
    });
    for (std::size_t index = 0; index < picks.size(); ++index) {
      KindState& state = kinds_[picks[index].kind];
      Trial& trial = trials[index];
      const double cost = trial.found ? trial.found->cost : HUGE_VAL;
      state.walk->record(picks[index].point, cost);
      ++state.trials;
      steps_ += state.last_steps = trial.steps;
      best_cost_ = std::min(best_cost_, cost);
      if (cost * least_gain < state.cost()) state.best = std::move(trial.found);
    }
    report();
    return !picks.empty();
  }

  Outcome outcome() {
    Outcome result{.complete = complete_};
    for (KindState& state : kinds_) {
      result.considered += std::max(state.walk->considered(), state.trials);
      result.simulated += state.trials;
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
  bool complete_ = true;
};

}  // namespace

Outcome search(const Space& space, const Effort& effort) {
  return Search(space, effort).run();
}

}  // namespace spillcast::planner
