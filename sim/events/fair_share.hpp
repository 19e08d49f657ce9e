#pragma once

#include <span>
#include <vector>

#include "sim/events/activities.hpp"

namespace spillcast {

/// A small number that names an activity while it runs, and is then used again.
using RunningId = std::int32_t;

/// Max-min fair rates for the activities that are working: all rates rise together, and each stops at its
/// bound or when one of its resources is full.
///
/// A resource is *contended* if it could not serve all its users at the rates that each would have alone.
/// Only contended resources couple activities, so most joins and leaves need no solving at all, and the
/// rest solve only the activities that are connected to the change.
class FairShare {
 public:
  explicit FairShare(std::span<const double> capacities);

  /// Returns its rate if it were alone, which holds until `update` names it. `demands` must outlive its stay.
  double join(RunningId id, std::span<const Demand> demands, double max_rate);
  void leave(RunningId id);

  bool is_stale() const { return !affected_resources_.empty(); }
  /// Solves again, and lists the activities whose rates may have changed.
  std::span<const RunningId> update();
  double rate(RunningId id) const { return users_[id].rate; }

 private:
  struct User {
    std::span<const Demand> demands;
    double rate_alone = 0;
    double rate = 0;
    bool rising = false;
  };
  struct Claim {
    RunningId user = 0;
    double weight = 0;
  };
  struct Resource {
    double capacity = 0;
    /// What its users would take at their rates alone.
    double load = 0;
    std::vector<Claim> claims;
    bool contended = false;
    bool affected = false;
    // While solving: the capacity not yet given to settled users, and the weight of the others.
    double spare = 0;
    double rising_weight = 0;
  };

  void set_load(ResourceId id, double load);
  void mark(ResourceId id);
  void collect_affected();
  void settle(User& user, double rate);
  double rising_weight_of(const Resource& resource) const;
  bool settle_bounded(double level);

  std::vector<Resource> resources_;
  std::vector<User> users_;
  std::vector<ResourceId> affected_resources_;
  std::vector<RunningId> affected_users_;
  std::vector<RunningId> rising_users_;
  int contended_but_unaffected_ = 0;
};

}  // namespace spillcast
