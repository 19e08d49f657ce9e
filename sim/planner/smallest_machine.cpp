#include "base/bisect.hpp"
#include "sim/planner/advice.hpp"

namespace spillcast::planner {
namespace {

class Shopper {
 public:
  Shopper(const Replanner& replanner, double cost, const std::function<void()>& report)
      : replanner_(replanner), cost_(cost), report_(report) {}

  std::optional<Purchase> run() {
    if (with_cards({})) return std::move(best_);
    for (const Upgrade& cards : gpu_ladder(replanner_.situation())) {
      if (with_cards({cards})) break;
    }
    return std::move(best_);
  }

 private:
  /// Gives the cards the best host, and if that is enough, takes back what is not needed.
  bool with_cards(std::vector<Upgrade> cards) {
    cards_ = std::move(cards);
    try {
      ladders_ = host_ladders(upgraded(replanner_.situation(), cards_));
    } catch (const Error&) {
      return false;  // such as NVLink, on a card that has none
    }
    rungs_.clear();
    for (const std::vector<Upgrade>& ladder : ladders_) rungs_.push_back(ladder.size());
    if (!reaches()) return false;
    for (std::size_t& rung : rungs_) {
      const auto enough = static_cast<std::int64_t>(rung);
      const auto falls_short = [&](std::int64_t tried) {
        rung = static_cast<std::size_t>(tried);
        return !reaches();
      };
      // Most parts need no change, so the lowest rung is tried first.
      if (enough > 0 && falls_short(0))
        rung = static_cast<std::size_t>(last_passing(0, enough, falls_short) + 1);
    }
    return true;
  }

  /// Keeps the last machine that reaches the target, or until one does, the fastest.
  bool reaches() {
    report_();
    std::vector<Upgrade> upgrades = cards_;
    for (std::size_t part = 0; part < ladders_.size(); ++part) {
      if (rungs_[part] > 0) upgrades.push_back(ladders_[part][rungs_[part] - 1]);
    }
    const std::optional<Pace> pace = replanner_.with_all(upgrades);
    if (!pace) return false;
    const bool enough = pace->cost <= cost_;
    if (enough || !best_ || pace->cost < best_->pace.cost) best_ = {std::move(upgrades), *pace, enough};
    return enough;
  }

  const Replanner& replanner_;
  double cost_;
  const std::function<void()>& report_;
  std::vector<Upgrade> cards_;
  std::vector<std::vector<Upgrade>> ladders_;
  /// How many steps up each ladder; 0 leaves the part as it is.
  std::vector<std::size_t> rungs_;
  std::optional<Purchase> best_;
};

}  // namespace

std::optional<Purchase> smallest_machine(const Replanner& replanner, double cost,
                                         const std::function<void()>& report) {
  return Shopper(replanner, cost, report).run();
}

}  // namespace spillcast::planner
