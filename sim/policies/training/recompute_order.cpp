#include "sim/policies/training/recompute_order.hpp"

#include <algorithm>
#include <queue>

#include "base/bisect.hpp"
#include "sim/model/training/recompute.hpp"
#include "sim/policies/training/stays.hpp"

namespace spillcast {
namespace {

/// Drops tensors one by one, the cheapest first.
class Ranking {
 public:
  Ranking(const TrainingStep& step, const std::vector<Lifetime>& lifetimes, const std::vector<bool>& crosses,
          std::vector<bool> kept)
      : step_(step),
        lifetimes_(lifetimes),
        crosses_(crosses),
        kept_(std::move(kept)),
        available_(kept_),
        pinned_(kept_.size()) {}

  std::vector<TensorId> order() {
    const Graph& graph = step_.graph();
    const std::int32_t last_layer = graph.operations[backward_start(graph) - 1].layer;
    using Offer = std::pair<double, TensorId>;
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    for (TensorId id = 0; id < std::ssize(lifetimes_); ++id) {
      const Lifetime& life = lifetimes_[id];
      if (life.saved() && life.made > 0 && !graph.tensors[id].is_weight() &&
          graph.operations[life.made].layer < last_layer)
        offers.emplace(price(id), id);
    }
    std::vector<TensorId> dropped;
    for (; !offers.empty(); offers.pop()) {
      if (drop(offers.top().second)) dropped.push_back(offers.top().second);
    }
    return dropped;
  }

 private:
  double price(TensorId id) const {
    double seconds = 0;
    for (const std::int32_t index : operations_behind(step_.graph(), lifetimes_, id, available_))
      seconds += step_.seconds[index];
    // The results of one operation come back together.
    Bytes bytes = 0;
    for (const Operand& output : step_.graph().operations[lifetimes_[id].made].outputs)
      bytes += lifetimes_[output.tensor].saved() ? step_.bytes_of(output.tensor) : 0;
    return seconds / static_cast<double>(bytes);
  }

  // Everything behind a dropped tensor comes back at once. So that this stays within two layers, one that
  // leaves its layer goes only if what it is made from stays for good.
  bool drop(TensorId id) {
    if (pinned_[id]) return false;
    if (crosses_[id]) {
      std::vector<TensorId> sources;
      for (const std::int32_t index : operations_behind(step_.graph(), lifetimes_, id, available_)) {
        for (const Operand& input : step_.graph().operations[index].inputs) {
          if (available_[input.tensor]) sources.push_back(input.tensor);
        }
      }
      if (!std::ranges::all_of(sources, [&](TensorId source) { return kept_[source]; })) return false;
      for (const TensorId source : sources) pinned_[source] = true;
    }
    kept_[id] = false;
    return true;
  }

  const TrainingStep& step_;
  const std::vector<Lifetime>& lifetimes_;
  const std::vector<bool>& crosses_;
  std::vector<bool> kept_;
  /// Kept, or computed again in any case.
  std::vector<bool> available_;
  std::vector<bool> pinned_;
};

}  // namespace

RecomputeOrder::RecomputeOrder(const TrainingStep& step) : step_(step) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(step.graph());
  const std::vector<bool> crosses = checkpoints(step.graph(), 1);
  kept_ = crosses;
  for (std::size_t id = 0; id < kept_.size(); ++id) kept_[id] = crosses[id] || lifetimes[id].saved();
  order_ = Ranking(step, lifetimes, crosses, kept_).order();
}

TrainingStep RecomputeOrder::dropping(std::size_t count) const {
  std::vector<bool> kept = kept_;
  for (const TensorId id : std::span(order_).first(count)) kept[id] = false;
  return step_.recomputing(kept);
}

std::size_t RecomputeOrder::count_for(Bytes room, Tier first) const {
  const auto peak = [&](std::size_t count) {
    const TrainingStep step = dropping(count);
    return Stays(step, std::vector(step.graph().tensors.size(), first), first, 0, update_start(step.graph()))
        .peak();
  };
  const Bytes target = std::max(room, peak(order_.size()));
  return 1 + last_passing(-1, std::ssize(order_), [&](std::int64_t count) { return peak(count) > target; });
}

std::size_t RecomputeOrder::part_of(std::size_t count, double share) const {
  double left = 0;
  for (const TensorId id : std::span(order_).first(count))
    left += share * static_cast<double>(step_.bytes_of(id));
  std::size_t taken = 0;
  for (; taken < count && left > 0; ++taken) left -= static_cast<double>(step_.bytes_of(order_[taken]));
  return taken;
}

}  // namespace spillcast
