#include "sim/schedule/schedule.hpp"

#include <algorithm>
#include <iterator>

namespace spillcast {

void Phase::add(Step step, std::span<const Range> reads, std::span<const Range> writes) {
  step.first_range = static_cast<std::uint32_t>(ranges.size());
  step.read_count = static_cast<std::uint8_t>(reads.size());
  step.write_count = static_cast<std::uint8_t>(writes.size());
  for (const std::span<const Range> some : {reads, writes})
    std::ranges::copy(some, std::back_inserter(ranges));
  steps.push_back(std::move(step));
}

std::string step_name(const Schedule& schedule, const Phase& phase, const Step& step) {
  std::string name = schedule.operation_of(step).name;
  if (step.kind == StepKind::host) return std::string(name_of(step.task)) + " at " + name;
  if (step.kind == StepKind::feed) return "feed the next micro-batch";
  if (step.kind != StepKind::compute) {
    const bool exchanges = step.kind == StepKind::send || is_collective(step.kind);
    name = std::string(exchanges ? name_of(step.kind) : name_of(schedule.streams[step.stream].kind)) + " " +
           schedule.graph->tensors[phase.reads(step).front().tensor].name;
    // Training brings one tensor to several operations of a layer.
    if (schedule.operation_of(step).duty != Duty::forward) name += " for " + schedule.operation_of(step).name;
  }
  return step.tile.rows == 0 ? name : name + "@" + std::to_string(step.tile.first_row);
}

}  // namespace spillcast
