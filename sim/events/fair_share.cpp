#include "sim/events/fair_share.hpp"

#include <algorithm>
#include <limits>

namespace spillcast {
namespace {

/// Room for this many is made at once, since growing a vector costs as much as several activities.
constexpr std::size_t usual_running = 8;

}  // namespace

FairShare::FairShare(std::span<const double> capacities) {
  resources_.reserve(capacities.size());
  for (const double capacity : capacities) {
    resources_.push_back({.capacity = capacity});
    resources_.back().claims.reserve(usual_running);
  }
  affected_resources_.reserve(capacities.size());
  users_.reserve(usual_running);
  affected_users_.reserve(usual_running);
  rising_users_.reserve(usual_running);
}

double FairShare::join(RunningId id, std::span<const Demand> demands, double max_rate) {
  // A finite rate keeps loads finite on resources without a limit.
  double rate = std::min(max_rate, 1e200);
  for (const Demand& demand : demands) {
    rate = std::min(rate, resources_[demand.resource].capacity / demand.weight);
  }
  if (id >= std::ssize(users_)) users_.resize(id + 1);
  users_[id] = {demands, rate, rate};
  for (const Demand& demand : demands) {
    Resource& resource = resources_[demand.resource];
    resource.claims.push_back({id, demand.weight});
    set_load(demand.resource, resource.load + demand.weight * rate);
  }
  return rate;
}

void FairShare::leave(RunningId id) {
  const User& user = users_[id];
  for (const Demand& demand : user.demands) {
    Resource& resource = resources_[demand.resource];
    auto claim = resource.claims.begin();
    while (claim->user != id) ++claim;
    *claim = resource.claims.back();
    resource.claims.pop_back();
    set_load(demand.resource, resource.claims.empty() ? 0 : resource.load - demand.weight * user.rate_alone);
  }
}

/// A change matters if the resource was contended before it, or is after it.
inline void FairShare::set_load(ResourceId id, double load) {
  Resource& resource = resources_[id];
  // The margin keeps rounding from making a lone user contend with itself.
  const bool contended = load > resource.capacity * (1 + 1e-12);
  if ((contended || resource.contended) && !resource.affected) mark(id);
  resource.load = load;
  resource.contended = contended;
}

void FairShare::mark(ResourceId id) {
  if (resources_[id].contended) --contended_but_unaffected_;
  resources_[id].affected = true;
  affected_resources_.push_back(id);
}

/// Spreads from the marked resources to their users, to those users' contended resources, and so on.
void FairShare::collect_affected() {
  affected_users_.clear();
  std::size_t visited = 0;
  while (visited < affected_resources_.size()) {
    Resource& resource = resources_[affected_resources_[visited++]];
    resource.spare = resource.capacity;
    double weight = 0;
    for (const Claim& claim : resource.claims) {
      weight += claim.weight;
      User& user = users_[claim.user];
      if (user.rising) continue;
      user.rising = true;
      affected_users_.push_back(claim.user);
      if (contended_but_unaffected_ == 0) continue;
      for (const Demand& demand : user.demands) {
        const Resource& other = resources_[demand.resource];
        if (other.contended && !other.affected) mark(demand.resource);
      }
    }
    resource.rising_weight = weight;
  }
}

double FairShare::rising_weight_of(const Resource& resource) const {
  double weight = 0;
  for (const Claim& claim : resource.claims) weight += users_[claim.user].rising ? claim.weight : 0;
  return weight;
}

inline void FairShare::settle(User& user, double rate) {
  user.rate = rate;
  user.rising = false;
  for (const Demand& demand : user.demands) {
    Resource& resource = resources_[demand.resource];
    resource.spare -= demand.weight * rate;
    resource.rising_weight -= demand.weight;
    // What is left of a sum after taking nearly all of it is mostly rounding error.
    if (resource.rising_weight < 1e-4 * demand.weight && resource.affected) {
      resource.rising_weight = rising_weight_of(resource);
    }
  }
}

/// Settles the users that reach their own bounds by `level`, and tells whether there were any.
bool FairShare::settle_bounded(double level) {
  bool any = false;
  std::size_t kept = 0;
  for (const RunningId id : rising_users_) {
    User& user = users_[id];
    if (!user.rising) continue;
    if (user.rate_alone <= level) {
      settle(user, user.rate_alone);
      any = true;
    } else {
      rising_users_[kept++] = id;
    }
  }
  rising_users_.resize(kept);
  return any;
}

std::span<const RunningId> FairShare::update() {
  collect_affected();
  rising_users_ = affected_users_;
  double floor = 0;
  while (!rising_users_.empty()) {
    Resource* fullest = nullptr;
    double level = std::numeric_limits<double>::infinity();
    for (const ResourceId id : affected_resources_) {
      Resource& resource = resources_[id];
      if (resource.rising_weight > 0 && resource.spare < level * resource.rising_weight) {
        level = resource.spare / resource.rising_weight;
        fullest = &resource;
      }
    }
    floor = level = std::max(level, floor);  // Levels only rise, rounding aside.
    if (settle_bounded(level) || fullest == nullptr) continue;
    for (const Claim& claim : fullest->claims) {
      if (users_[claim.user].rising) settle(users_[claim.user], level);
    }
    fullest->rising_weight = 0;
  }
  for (const ResourceId id : affected_resources_) {
    resources_[id].affected = false;
    contended_but_unaffected_ += resources_[id].contended ? 1 : 0;
  }
  affected_resources_.clear();
  return affected_users_;
}

}  // namespace spillcast
