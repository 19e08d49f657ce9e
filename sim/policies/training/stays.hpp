#pragma once

#include <optional>

#include "sim/policies/training/held_bytes.hpp"
#include "sim/policies/training/training_step.hpp"

namespace spillcast {

/// Room in a processor's memory for one tensor, or for several that overwrite one another in turn.
/// Times are indices of operations, and include both ends.
struct Stay {
  TensorId first_tensor = no_tensor;
  Bytes bytes = 0;
  std::int32_t first_use = 0;
  std::int32_t last_use = 0;
  /// When the room is held. It is longer than the uses where a copy runs beside other work.
  std::int32_t from = 0;
  std::int32_t until = 0;
  /// The same tensor's stays before and after it, or -1.
  std::int32_t previous = -1;
  std::int32_t next = -1;
  /// Brought in before the first use.
  TensorId loaded = no_tensor;
  /// Sent out once `last_write` has run.
  TensorId stored = no_tensor;
  std::int32_t last_write = 0;
};

/// How far copies may run beside the operations.
struct Overlap {
  /// The most that the stays may hold at once.
  Bytes room = 0;
  /// In layers, for the model's state and for activations. Unset leaves it to the time that the copy takes.
  std::optional<std::int64_t> state_layers;
  std::optional<std::int64_t> activation_layers;
};

/// Everything that some of a step's operations hold in the memory that they work from, homes apart.
class Stays {
 public:
  /// `tiers` has each tensor's home, or for an activation where it waits for the backward pass.
  Stays(const TrainingStep& step, const std::vector<Tier>& tiers, Tier working, std::int32_t begin,
        std::int32_t end);

  const std::vector<Stay>& all() const { return stays_; }
  /// By operation.
  const HeldBytes& held() const { return held_; }
  Bytes peak() const;
  Bytes alignment() const { return alignment_; }
  bool overwrites_input(std::int32_t operation) const { return in_place_[operation]; }
  /// Neighbouring operations of one layer have the same one.
  std::int32_t stretch(std::int32_t operation) const { return stretches_[operation]; }

  /// Starts loads early and lets stores end late, so that operations need not wait for them.
  void overlap_copies(const Machine& machine, const Overlap& overlap);

 private:
  void find(std::int32_t index, std::vector<std::int32_t>& open, const std::vector<std::int32_t>& last_use);
  void touch(TensorId tensor, std::int32_t index, bool writes, std::vector<std::int32_t>& open);
  bool near_its_use(const Stay& stay, TensorId moved, std::int32_t index, const Overlap& overlap) const;
  double copy_seconds(const Machine& machine, TensorId tensor, bool inward) const;
  void hold_stores(const Machine& machine, const Overlap& overlap, const std::vector<double>& starts);
  void advance_loads(const Machine& machine, const Overlap& overlap, const std::vector<double>& starts);

  const TrainingStep& step_;
  const Graph& graph_;
  const std::vector<Tier>& tiers_;
  Tier working_;
  std::int32_t begin_;
  std::int32_t end_;
  std::int32_t turn_;
  Bytes alignment_ = range_alignment;
  std::vector<Stay> stays_;
  HeldBytes held_;
  std::vector<bool> in_place_;
  std::vector<std::int32_t> stretches_;
};

}  // namespace spillcast
