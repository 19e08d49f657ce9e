#include "sim/events/activities.hpp"

#include <cmath>
#include <stdexcept>

namespace spillcast {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) [[unlikely]]
    throw std::invalid_argument(rule);
}

bool is_amount(double value) {
  return value >= 0 && std::isfinite(value);
}

}  // namespace

ResourceId ActivityGraph::add_resource(double capacity) {
  require(capacity > 0, "a resource needs a capacity above zero");
  capacities_.push_back(capacity);
  return static_cast<ResourceId>(capacities_.size() - 1);
}

ActivityId ActivityGraph::add(const Activity& activity, std::span<const Demand> demands,
                              std::span<const ActivityId> after) {
  const auto id = static_cast<ActivityId>(activities_.size());
  require(is_amount(activity.latency) && is_amount(activity.amount) && activity.max_rate > 0,
          "an activity needs a finite latency and amount, and a rate bound above zero");
  for (const Demand& demand : demands) {
    require(demand.resource >= 0 && demand.resource < std::ssize(capacities_) && is_amount(demand.weight),
            "a demand needs a resource of its graph and a finite weight");
    if (demand.weight > 0) demands_.push_back(demand);
  }
  for (const ActivityId earlier : after) {
    require(earlier >= no_activity && earlier < id, "an activity can follow only earlier ones");
    if (earlier != no_activity) after_.push_back(earlier);
  }
  activities_.push_back(activity);
  first_demand_.push_back(static_cast<std::uint32_t>(demands_.size()));
  first_after_.push_back(static_cast<std::uint32_t>(after_.size()));
  return id;
}

void ActivityGraph::reserve(std::size_t activities) {
  activities_.reserve(activities);
  demands_.reserve(2 * activities);
  after_.reserve(2 * activities);
  first_demand_.reserve(activities + 1);
  first_after_.reserve(activities + 1);
}

}  // namespace spillcast
