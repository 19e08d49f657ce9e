#pragma once

#include <functional>
#include <memory>

#include "executor/cuda/cupti/activities.hpp"

namespace spillcast::cupti {

/// Collects the process's CUDA activity while it lives. CUPTI serves one client at a time, and may be
/// missing: then `problem` says why, and everything else does nothing.
class Collector {
 public:
  /// Gets each decoded buffer, one at a time, on a thread of CUPTI's. It must not call CUDA or CUPTI.
  using Sink = std::function<void(const Activities&)>;

  /// Start it early: CUPTI instruments kernels as they load.
  explicit Collector(Sink sink);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  bool active() const { return problem_.empty(); }
  const std::string& problem() const { return problem_; }

  /// Work that this thread queues between the two calls carries `id`.
  void push_id(std::uint64_t id) const;
  void pop_id() const;
  /// Nanoseconds on the clock of the records.
  std::int64_t now() const;

  /// Hands over the buffers whose records are all complete.
  void flush_completed() const;
  /// Hands over all buffers. It does not wait for the GPU: synchronise first, or the last work is lost.
  void flush_all() const;

  struct State;

 private:
  std::string start();
  void stop();

  std::shared_ptr<State> state_;
  std::string problem_;
};

/// Pushes an id for as long as it lives.
class ScopedId {
 public:
  ScopedId(const Collector& collector, std::uint64_t id) : collector_(collector) { collector.push_id(id); }
  ScopedId(const ScopedId&) = delete;
  ScopedId& operator=(const ScopedId&) = delete;
  ~ScopedId() { collector_.pop_id(); }

 private:
  const Collector& collector_;
};

}  // namespace spillcast::cupti
