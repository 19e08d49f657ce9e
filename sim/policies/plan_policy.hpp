#pragma once

#include <memory>

#include "sim/machine/machine.hpp"
#include "sim/scenario/job.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// A job on a machine, placed as a scenario's `plan` says.
struct PlanRequest {
  std::shared_ptr<const Graph> graph;
  Machine machine;
  Job job;
  Plan plan;
  /// Whether the CPU computes with spilled weights, while reading a prompt and while decoding.
  /// They stand for `plan.spilled_compute`, whose `auto` only a simulation can settle.
  bool cpu_prefill = false;
  bool cpu_decode = false;
  // Where the job is split, `rank_request` sets these, and cuts the graph and the batch down to one rank's.
  Execution execution;
  std::vector<Partial> partials;
  /// GPUs, or machines that have none, among which the layers are divided.
  std::int32_t stages = 1;
  /// As in `Workload`.
  std::int32_t wave_slices = 0;

  bool cpu_takes_spilled(const Loop& loop) const { return loop.name == "decode" ? cpu_decode : cpu_prefill; }
};

struct PlannedSchedule {
  /// Where nothing fits, the one that comes nearest.
  Schedule schedule;
  /// Memory was too short to fetch a whole layer ahead, and the plan left the depth open.
  bool prefetch_reduced = false;
};

PlannedSchedule schedule_plan(const PlanRequest& request);

/// The longest sequence, up to `limit`, whose cache would fit with the rest of the request unchanged.
/// The request may be that of a whole job, and the schedule that of one rank.
std::int64_t longest_context(const PlanRequest& whole, const Schedule& schedule, std::int64_t limit);

}  // namespace spillcast
