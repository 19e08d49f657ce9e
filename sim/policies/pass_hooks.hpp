#pragma once

#include <optional>

#include "sim/schedule/draft.hpp"

namespace spillcast {

/// The CPU, or one of the GPUs.
struct Side {
  bool cpu = false;
  std::int32_t device = 0;

  bool operator==(const Side&) const = default;
};

/// One operation of the graph, on one slice of the batch.
struct Task {
  std::int32_t operation = 0;
  std::int32_t slice = 0;
};

/// A pass that is being written, as an engine's hooks see it.
class Pass {
 public:
  virtual ~Pass() = default;

  /// The issuing thread waits, and then does `task`.
  virtual void host(HostTask task, Await awaited = Await::nothing) = 0;
  /// Starts to bring the whole weight and bias of this or a later operation. They stay until their stage
  /// ends. What is that near already stays where it is.
  virtual void fetch_weights(std::int32_t operation, Place place) = 0;
  /// The same for the past positions of a task's cache, which stay until the task has run.
  virtual void fetch_cache(Task task, Place place) = 0;
  /// Starts the stores that `delays_cache_stores` has held back.
  virtual void send_caches_home() = 0;
};

/// Where an engine differs from a plan. The pass writer calls these in the order that the host works.
class PassHooks {
 public:
  virtual ~PassHooks() = default;

  /// Which processor runs a task.
  virtual Side side(Task task) = 0;
  /// Whether a pass leaves out a task, whose results nothing in it may need.
  virtual bool skips(Task /*task*/) { return false; }
  /// Whether an operation that uses only some rows or experts of a spilled weight is sent all of it.
  virtual bool sends_whole(std::int32_t /*operation*/) { return true; }
  /// Whether an operation starts a stage. Every slice passes through a stage before the next starts, and
  /// the weights that it was sent are then dropped.
  virtual bool starts_stage(std::int32_t /*operation*/) { return true; }
  /// Whether new positions of a spilled cache stay where they were written until `send_caches_home`.
  virtual bool delays_cache_stores() { return false; }
  /// Memory that a task's kernels hold while they run, beyond their operands.
  virtual Bytes workspace(Task /*task*/) { return 0; }

  /// Before anything is brought for a task.
  virtual void before(Pass& /*pass*/, Task /*task*/) {}
  /// Its data is on the way, and its kernel comes next.
  virtual void before_kernel(Pass& /*pass*/, Task /*task*/) {}
  /// Its kernel is issued, and its results are on their way home.
  virtual void after(Pass& /*pass*/, Task /*task*/) {}
};

}  // namespace spillcast
