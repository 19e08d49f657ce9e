#pragma once

#include <vector>

#include "sim/events/kernel_cost.hpp"
#include "sim/events/paging.hpp"
#include "sim/events/resources.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {

/// One stretch of a step, as it would run alone.
struct Work {
  double latency = 0;
  double seconds = 0;
  /// What limits it, and the part of `seconds` that is memory traffic instead, for a kernel.
  Resource limit = Resource::launch;
  double memory_seconds = 0;
  /// Core time that it takes, as a share of all the cores.
  double cpu_seconds = 0;
  Meters meters;
};

/// A step as physical work: a page-in or a fault where its data is absent, then the copy or the kernel.
struct StepWork {
  std::optional<Work> paging;
  Work main;
  /// What the issuing thread does once it has started the step.
  std::optional<Work> alongside;
  /// The issuing thread is held until it ends, as by a copy from pageable memory.
  bool blocks_host = false;
  /// What a trace shows for it.
  double bytes = 0;
  double launches = 1;
  /// The issuing thread's time to start it. Empty where its stream has a thread of its own.
  std::optional<double> issue_seconds;
};

/// Turns a phase's steps into work on a machine's resources.
class StepCosts {
 public:
  StepCosts(const Schedule& schedule, const Machine& machine, const Phase& phase)
      : schedule_(schedule), machine_(machine), phase_(phase), paging_(schedule, phase) {}

  StepWork work_of(const Step& step, std::int64_t iteration) const;
  /// Whether its work differs from one iteration to the next.
  bool varies(const Step& step) const;

 private:
  Kernels kernels(const Step& step, std::int64_t iteration) const;
  StepWork compute(const Step& step, std::int64_t iteration) const;
  void add_cache_write(const Step& step, Work& work) const;
  StepWork feed(const Step& step) const;
  StepWork transfer(const Step& step, std::int64_t iteration) const;
  /// Keys and values are two tensors to an engine, which pins the second while the first crosses the link.
  bool is_pinned_in_halves(const Step& step) const;
  Work host_copy(double bytes) const;
  Work link_copy(const Link& link, double bytes, bool to_gpu, HostMemory backing) const;
  Work disk_copy(double bytes, bool reading, double requests) const;
  Work page_in(double bytes, HostMemory backing, int threads) const;
  Work migration(const Link& link, double bytes, bool prefetched) const;
  const Link& link_of(const Step& step) const {
    return card_of(schedule_.execution, machine_, schedule_.streams[step.stream].device).link;
  }
  /// Slows `work` to the DRAM's rate where that is the lower.
  Work within_ram_rate(Work work) const;

  const Schedule& schedule_;
  const Machine& machine_;
  const Phase& phase_;
  Paging paging_;

  struct Product {
    GemmShape shape;
    StreamId stream;
    Kernels kernels;
  };
  /// Layers repeat a few shapes, and choosing a GPU's tiles for one is slow.
  mutable std::vector<Product> products_;
};

}  // namespace spillcast
