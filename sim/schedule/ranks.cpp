#include "sim/schedule/ranks.hpp"

#include <fmt/format.h>

namespace spillcast {

std::string owner_name(const Schedule& schedule, Place place) {
  const Execution& execution = schedule.execution;
  const std::string machine =
      hosts_in(schedule) > 1 ? fmt::format("Machine {}", host_of(execution, place)) : "";
  if (place.tier != Tier::gpu) return machine.empty() ? "Host" : machine;
  if (stages_in(schedule) == 1)
    return execution.ranks * execution.nodes * execution.replicas > 1 ? "Each GPU" : "GPU";
  const std::int32_t card = card_number(execution, place.device) - execution.first_card;
  const std::string cards = execution.ranks > 1
                                ? fmt::format("GPUs {} to {}", card, card + execution.ranks - 1)
                                : fmt::format("GPU {}", card);
  return machine.empty() ? cards : machine + " " + cards;
}

}  // namespace spillcast
