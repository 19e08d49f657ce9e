#include "sim/planner/space.hpp"

#include <algorithm>
#include <cmath>

#include "sim/policies/layout.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast::planner {

bool Aims::keeps(std::string_view key) const {
  return std::ranges::find(kept, key) != kept.end();
}

Kind single_plan(std::string name, Situation situation) {
  return {.name = std::move(name),
          .situation = [only = std::move(situation)](const Point& /*point*/) { return only; }};
}

void rule_out_from(double ceiling, Space& space) {
  for (Kind& kind : space.kinds) {
    if (!kind.bound) continue;
    kind.bound = [bound = std::move(kind.bound), ceiling](const Point& point) {
      const double least = bound(point);
      return least < ceiling ? least : HUGE_VAL;
    };
  }
}

Bytes default_margin(const Machine& machine) {
  const Capacity& fastest = first_tier(machine) == Tier::gpu ? machine.gpus.front().memory : machine.ram;
  return fastest.budget ? 0 : std::min(512 * mib, fastest.total / 16 / mib * mib);
}

Bytes margin_of(const Situation& situation, const Aims& aims) {
  return aims.margin.value_or(situation.scenario.plan.margin.value_or(default_margin(situation.machine())));
}

bool leaves_free(const Schedule& schedule, Bytes margin) {
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < held.size(); ++id) {
    const Memory& memory = schedule.memories[id];
    if (shortfall(memory, held[id]) > 0) return false;
    if (memory.tier != Tier::disk && held[id].page_room < margin) return false;
  }
  return true;
}

double cost_of(const Situation& situation, const Forecast& forecast) {
  return forecast.total().seconds / static_cast<double>(situation.scenario.job.batch);
}

}  // namespace spillcast::planner
