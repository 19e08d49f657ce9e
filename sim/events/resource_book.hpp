#pragma once

#include <array>
#include <vector>

#include "sim/events/activities.hpp"
#include "sim/events/step_work.hpp"

namespace spillcast {

/// A `Work` as the engine takes it.
struct Priced {
  Activity activity;
  std::array<Demand, 7> demands;
  std::uint8_t demand_count = 0;
  Resource limit = Resource::launch;
  /// The part of its time that goes to the memory of the processor that `limit` names.
  float memory_share = 0;
};

/// Turns work into demands on the engine's resources, and keeps count of how busy each is.
/// All have capacity 1. An activity's amount is its time when alone, so a demand is the share of a resource
/// that it then takes, and activities that overload one are slowed alike.
class ResourceBook {
 public:
  ResourceBook(const Schedule& schedule, const Machine& machine);

  ResourceId resources() const { return hosts_ * per_host_; }
  Priced price(const Work& work, const Stream& stream);
  void add_launch(std::int32_t issuer, double seconds) { busy_[issuer][Resource::launch] += seconds; }
  /// Meters are summed over the stages of a pipeline, and busy times are those of the busiest.
  Account account_with(const ResourceBook& other) const;

 private:
  void use_link(const Work& work, const Stream& stream, Priced& priced);

  const Execution& execution_;
  const Machine& machine_;
  std::int32_t hosts_;
  std::int32_t per_host_;
  Meters meters_;
  /// Indexed by GPU for a GPU's resources, and by machine for a host's.
  std::vector<ResourceSeconds> busy_;
  /// Indexed by resource; kept for the two directions of each link.
  std::vector<double> link_seconds_;
};

}  // namespace spillcast
