#include "sim/schedule/well_formed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/schedule/step_flaw.hpp"

namespace spillcast {
namespace {

constexpr std::size_t most_streams = 2048;

/// Each operation must be computed once for each slice, whole or in tiles that follow one another.
std::optional<std::string> missing_work(const Schedule& schedule, const Phase& phase) {
  const Graph& graph = *schedule.graph;
  const std::int64_t slices = schedule.batch.slices();
  if (slices * (graph.trains() ? 1 : std::ssize(graph.operations)) > std::ssize(phase.steps))
    return phase.name + " has too few steps";
  constexpr std::int64_t done = -1;
  std::vector<std::int64_t> next_row(graph.operations.size() * slices);
  // A training step's updates are a phase of their own.
  for (std::size_t index = 0; graph.trains() && index < next_row.size(); ++index) {
    if ((graph.operations[index / slices].duty == Duty::update) != (phase.name == "update"))
      next_row[index] = done;
  }
  for (const Step& step : phase.steps) {
    if (step.kind != StepKind::compute) continue;
    std::int64_t& row = next_row[step.operation * slices + step.slice];
    if (row != step.tile.first_row)
      return fmt::format("{} repeats or skips part of {}", phase.name, schedule.operation_of(step).name);
    row += step.tile.rows;
    if (step.tile.rows == 0 ? row == 0 : row == graph.tensors[schedule.operation_of(step).weight].rows)
      row = done;
  }
  // An engine need not choose a token after a prompt's micro-batch.
  if (schedule.execution != Execution{} && phase.name == "prefill")
    std::fill(next_row.end() - slices, next_row.end(), done);
  const auto unfinished = std::ranges::find_if(next_row, [](std::int64_t row) { return row != done; });
  if (unfinished == next_row.end()) return {};
  const Operation& operation = graph.operations[(unfinished - next_row.begin()) / slices];
  return fmt::format("{} leaves out {} of layer {}", phase.name, operation.name, operation.layer);
}

bool is_home(const Schedule& schedule, const Range& range) {
  if (!in_bounds(schedule, range) || range.tensor == no_tensor || range.first != 0 || range.gathered)
    return false;
  const Tensor& tensor = schedule.graph->tensors[range.tensor];
  if (tensor.is_weight()) return range.bytes == tensor.bytes;
  return tensor.per == Rows::position || tensor.role == Role::input;
}

}  // namespace

std::optional<std::string> flaw_of_form(const Schedule& schedule) {
  if (schedule.phases.empty() || schedule.memories.empty()) return "it has no phases or no memories";
  const bool trains = schedule.graph->trains();
  if (trains != schedule.training.has_value() ||
      (trains && (schedule.batch.slices() > 1 || schedule.phases.back().name != "update")))
    return "it is not a whole training step";
  if (schedule.streams.size() > most_streams)
    return fmt::format("it passes the limit of {} streams", most_streams);
  for (const Buffer& buffer : schedule.buffers) {
    if (!within(buffer.memory, schedule.memories.size()))
      return "a buffer lies in a memory that does not exist";
    const bool in_ram = schedule.memories[buffer.memory].tier == Tier::ram;
    if (!in_ram && buffer.backing != HostMemory::pinned)
      return "a buffer outside RAM has a kind of host memory";
  }
  for (const Partial& partial : schedule.partials) {
    if (!within(partial.tensor, schedule.graph->tensors.size()) || !is_collective(partial.completed_by))
      return "a partial result is no tensor, or no collective completes it";
  }
  for (const Range& home : schedule.homes) {
    if (!is_home(schedule, home)) return "a home is not a whole weight, cache or input within its buffer";
  }
  const std::int64_t start = schedule.phases.front().first_position;
  std::int64_t position = start;
  for (const Phase& phase : schedule.phases) {
    // An engine's benchmark may rewind the cache between its tests.
    const bool rewinds = schedule.execution.library != KernelLibrary::own && phase.name == "decode" &&
                         phase.first_position == start;
    if (phase.first_position != position && !rewinds)
      return phase.name + " does not go on from the phase before";
    if (!schedule.training) position = phase.past(phase.iterations);
    for (std::int32_t index = 0; index < std::ssize(phase.steps); ++index) {
      if (const char* flaw = step_flaw(schedule, phase, index)) {
        return fmt::format("{}, step {}: {}", phase.name, index, flaw);
      }
    }
    if (std::optional<std::string> flaw = missing_work(schedule, phase)) return flaw;
  }
  return {};
}

}  // namespace spillcast
