#include "sim/schedule/verify.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ordering.hpp"
#include "sim/schedule/well_formed.hpp"

namespace spillcast {
namespace {

/// Every iteration touches the same ranges and waits at most one back, so the third is like all later ones.
constexpr std::int64_t iterations_checked = 3;

/// What each buffer would hold if the steps ran one by one, in the host's order.
class Contents {
 public:
  explicit Contents(const Schedule& schedule) : schedule_(schedule), held_(schedule.buffers.size()) {
    for (const Partial& partial : schedule.partials) completions_[partial.tensor] = partial.completed_by;
    for (const Range& home : schedule.homes) store(home, 0);
  }

  /// Only homes last from one pass to the next.
  void start_iteration() {
    for (std::size_t id = 0; id < held_.size(); ++id) {
      if (schedule_.buffers[id].use != BufferUse::home) held_[id].clear();
    }
  }

  /// Returns a range that does not hold the latest version of its data, or null.
  const Range* apply(const Phase& phase, const Step& step) {
    for (const Range& range : phase.reads(step)) {
      if (!holds_latest(range)) return &range;
    }
    for (const Range& range : phase.writes(step)) {
      const bool computed = step.kind == StepKind::compute || step.kind == StepKind::feed;
      if (computed && step.tile.first_row > 0 && !holds_latest(range)) return &range;
      store(range, latest(range) += computed || completes(step, range) ? 1 : 0);
      if (computed && completions_.contains(range.tensor)) incomplete_.emplace(range.tensor, range.slice);
    }
    return nullptr;
  }

  /// Returns a range that a step reads while it is still only one rank's part, or null.
  const Range* early_read(const Phase& phase, const Step& step) const {
    for (const Range& range : phase.reads(step)) {
      if (!is_collective(step.kind) && incomplete_.contains({range.tensor, range.slice})) return &range;
    }
    return nullptr;
  }

 private:
  bool completes(const Step& step, const Range& range) {
    const auto needed = completions_.find(range.tensor);
    return needed != completions_.end() && needed->second == step.kind &&
           incomplete_.erase({range.tensor, range.slice}) > 0;
  }

  struct Held {
    Range range;
    std::int64_t version;
  };

  std::int64_t& latest(const Range& range) { return versions_[{range.tensor, range.slice}]; }

  bool holds_latest(const Range& wanted) {
    const auto& buffer = held_[wanted.buffer];
    const auto after = buffer.upper_bound(wanted.offset);
    if (after == buffer.begin()) return false;
    const auto& [range, version] = std::prev(after)->second;
    return range.tensor == wanted.tensor && range.slice == wanted.slice &&
           range.gathered == wanted.gathered && wanted.offset - range.offset == wanted.first - range.first &&
           wanted.offset + wanted.bytes <= range.offset + range.bytes && version == latest(wanted);
  }

  void store(const Range& range, std::int64_t version) {
    auto& buffer = held_[range.buffer];
    const Bytes margin = schedule_.buffers[range.buffer].margin;
    auto first = buffer.lower_bound(range.offset);
    if (first != buffer.begin()) {
      const Range& before = std::prev(first)->second.range;
      if (before.offset + before.bytes + margin > range.offset) --first;
    }
    buffer.erase(first, buffer.lower_bound(range.offset + range.bytes + margin));
    buffer[range.offset] = {range, version};
  }

  const Schedule& schedule_;
  std::vector<std::map<Bytes, Held>> held_;
  std::map<std::pair<TensorId, std::int32_t>, std::int64_t> versions_;
  std::map<TensorId, StepKind> completions_;
  std::set<std::pair<TensorId, std::int32_t>> incomplete_;
};

std::optional<std::string> flaw_of_order(const Schedule& schedule, const Phase& phase, Contents& contents) {
  const auto count = static_cast<Turn>(phase.steps.size());
  const auto named = [&](Turn turn) {
    return fmt::format("step {} ({})", turn % count, step_name(schedule, phase, phase.steps[turn % count]));
  };
  HappensBefore order(schedule.streams.size());
  Hazards hazards(schedule, phase);
  for (Turn iteration = 0; iteration < std::min(phase.iterations, iterations_checked); ++iteration) {
    contents.start_iteration();
    for (const Step& step : phase.steps) {
      const Turn turn = order.begin(step.stream);
      for (const Wait& wait : step.waits) {
        if (wait.iterations_back <= iteration)
          order.wait_for((iteration - wait.iterations_back) * count + wait.step);
      }
      for (const Turn earlier : hazards.visit(step, turn)) {
        if (order.precedes_current(earlier)) continue;
        return fmt::format("{}, {}: nothing makes it wait for {}{}, which uses the same memory", phase.name,
                           named(turn), named(earlier),
                           earlier / count < iteration ? " of the iteration before" : "");
      }
      if (const Range* part = contents.early_read(phase, step)) {
        return fmt::format("{}, {}: it reads {} before a collective has completed it", phase.name,
                           named(turn), schedule.graph->tensors[part->tensor].name);
      }
      if (const Range* stale = contents.apply(phase, step)) {
        return fmt::format(
            "{}, {}: buffer {} does not hold the latest {} at offset {}", phase.name, named(turn),
            stale->buffer,
            stale->tensor == no_tensor ? "workspace" : schedule.graph->tensors[stale->tensor].name,
            stale->offset);
      }
    }
  }
  return {};
}

}  // namespace

std::optional<std::string> verify(const Schedule& schedule) {
  if (std::optional<std::string> flaw = flaw_of_form(schedule)) return flaw;
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < held.size(); ++id) {
    if (const Bytes missing = shortfall(schedule.memories[id], held[id])) {
      return fmt::format("the buffers pass the capacity of {} by {}", name_of(schedule.memories[id].tier),
                         format_size(missing));
    }
  }
  Contents contents(schedule);
  for (const Phase& phase : schedule.phases) {
    if (std::optional<std::string> flaw = flaw_of_order(schedule, phase, contents)) return flaw;
  }
  return {};
}

}  // namespace spillcast
