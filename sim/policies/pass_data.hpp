#pragma once

#include "sim/policies/pass_writer.hpp"

namespace spillcast {

/// Knows where each weight, cache and activation of a pass is, and writes the steps that bring it to a task.
class PassData {
 public:
  PassData(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
           const PassRules& rules, PhaseDraft& draft);

  /// What follows serves `step`, whose processor works from `place`.
  void begin_task(const Step& step, Place place);
  std::span<const Range> bring_operands(const Operation& operation);
  std::span<const Range> make_results(const Operation& operation, Bytes workspace);
  /// Once the task's kernel is written. Its results are complete only with `last_tile`.
  void end_task(const Operation& operation, bool last_tile);

  /// A stage's weights stay until it ends.
  void begin_stage(std::int32_t last_operation) { stage_end_ = last_operation; }
  void end_stage();

  void fetch_weights(std::int32_t operation, Place place);
  void fetch_cache(Task task, Place place);
  void send_caches_home();

  bool has_copy(TensorId tensor, std::int32_t slice, Tier tier) const;

 private:
  /// A weight that has been brought, and the last operation that it was brought for.
  struct StagedWeight {
    Range range;
    std::int32_t operation;
  };

  std::int64_t sequences() const { return schedule_.batch.sequences_in(step_.slice); }
  bool reachable(const Range& range) const;
  bool as_near_as(const Range& range, Place place) const;
  /// The activation's copy in that memory, if it has one.
  const Range* find(TensorId tensor, std::optional<Place> place = {}) const;
  Range activation(TensorId tensor);
  Range weight(const Operation& operation);
  Range bring_weight(const Range& home, Place place, const Step& served);
  Range staged_weight(const Range& home);
  std::optional<Range> staged_cache(const Operation& operation);
  bool waits_elsewhere(TensorId tensor, const Operation& operation) const;
  bool is_passed_on(TensorId tensor, const Operation& operation) const;
  Range result(TensorId tensor, const Operation& operation);
  void send_home(const Range& written, const Step& served);
  void put_away(const Range& written, const Operation& operation);

  const Schedule& schedule_;
  const Graph& graph_;
  Layout& layout_;
  const Placement& placement_;
  const Loop& loop_;
  const PassRules& rules_;
  PhaseDraft& draft_;
  Mover mover_;
  std::vector<std::int32_t> last_use_;
  /// Indexed by tensor, or empty where there are no partial results.
  std::vector<std::optional<StepKind>> completions_;
  /// For each slice, every copy of the activations that are still needed.
  std::vector<std::vector<Range>> activations_;
  std::vector<StagedWeight> staged_weights_;
  std::vector<Range> fetched_caches_;
  std::vector<std::pair<Range, Task>> unsent_caches_;
  std::int32_t stage_end_ = 0;

  // Of the task being written.
  Step step_;
  Place place_;
  std::optional<Range> cache_;
  std::vector<Range> reads_;
  std::vector<Range> writes_;
  std::vector<Range> held_pages_;
};

}  // namespace spillcast
