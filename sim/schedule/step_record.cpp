#include "sim/schedule/step_record.hpp"

#include <algorithm>

namespace spillcast {

std::vector<std::int64_t> traced_iterations(const Schedule& schedule, std::int64_t step_limit) {
  std::vector<std::int64_t> counts(schedule.phases.size());
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const Phase& phase = schedule.phases[index];
    counts[index] = std::clamp<std::int64_t>(step_limit / std::ssize(phase.steps), 1, phase.iterations);
    if (counts[index] < phase.iterations) break;
    step_limit -= counts[index] * std::ssize(phase.steps);
  }
  return counts;
}

}  // namespace spillcast
