#include "sim/policies/plan_policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/bisect.hpp"
#include "sim/policies/settler.hpp"
#include "sim/policies/tf32.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

/// One for each stage.
using Settlements = std::vector<Settlement>;
using StageBytes = std::vector<ByTier<Bytes>>;

Workload workload_for(const PlanRequest& request) {
  Workload work = workload_of(request.job, request.plan.slice);
  work.wave_slices = request.wave_slices;
  return work;
}

Place place_of(const PlanRequest& request, Tier tier, std::int32_t stage) {
  return {tier, tier == Tier::gpu ? stage : host_of_gpu(request.execution, stage)};
}

Placement join_stages(const PlanRequest& request, const Workload& work, const Settlements& settled,
                      const PassRules& rules) {
  const Graph& graph = *request.graph;
  Placement joined = place_each(graph, work.batch, [&](TensorId id, std::int32_t slice) {
    const std::int32_t stage = rules.device_of(graph.tensors[id].layer);
    return Home{place_of(request, settled[stage].placement.cache(id, slice), stage),
                backing_of(graph.tensors[id].role, request.plan.host_memory, request.machine)};
  });
  for (const Settlement& stage : settled) {
    for (std::size_t slice = 0; slice < joined.hidden.size(); ++slice)
      joined.hidden[slice] = std::max(joined.hidden[slice], stage.placement.hidden[slice]);
  }
  return joined;
}

Schedule write_schedule(const PlanRequest& request, const Workload& work, std::span<const Stage> stages,
                        const Settlements& settled) {
  Schedule schedule{request.graph, work.batch, work.plain_attention};
  schedule.execution = request.execution;
  schedule.execution.tf32 = allows_tf32(request.job, request.machine, *request.graph);
  schedule.partials = request.partials;
  PassRules rules{.has_gpu = !request.machine.gpus.empty(),
                  .first_tier = first_tier(request.machine),
                  .cpu_attention = request.plan.attention_compute == ComputeSide::cpu,
                  .on_demand = request.plan.prefetch == 0,
                  .routes = {.sends = true},
                  .wave_slices = work.wave_slices};
  for (std::size_t stage = 0; stage < stages.size(); ++stage)
    rules.pipeline.push_back({stages[stage].layers.end, settled[stage].rings});
  const Placement placement =
      stages.size() == 1 ? settled[0].placement : join_stages(request, work, settled, rules);
  Layout layout(schedule, request.machine, work, placement, request.plan.host_memory, request.stages);
  for (const Loop& loop : work.loops) {
    rules.cpu_takes_spilled = request.cpu_takes_spilled(loop);
    write_pass(schedule, layout, placement, loop, rules);
  }
  return schedule;
}

/// What the schedule holds beyond each stage's estimate. Stages that share a memory share that alike.
StageBytes beyond_estimates(const PlanRequest& request, const Schedule& schedule,
                            const Settlements& settled) {
  StageBytes beyond(settled.size());
  for (const Tier tier : memory_tiers) {
    for (std::int32_t first = 0, end = 0; first < request.stages; first = end) {
      const Place place = place_of(request, tier, first);
      Bytes excess = allocated_bytes(schedule, place);
      for (; end < request.stages && place_of(request, tier, end) == place; ++end)
        excess -= settled[end].estimate[tier];
      for (std::int32_t stage = first; stage < end; ++stage)
        beyond[stage][tier] = excess > 0 ? ceil_div(excess, end - first) : excess / (end - first);
    }
  }
  return beyond;
}

void check_step_count(const Graph& graph, const Batch& batch) {
  // An operation is seldom served by more than three copies.
  const std::int64_t most_slices = max_steps / (4 * std::ssize(graph.operations));
  if (ceil_div(batch.sequences, batch.slice_size) <= most_slices) return;
  throw bad_input("plan.slice",
                  fmt::format("{} sequences in slices of {} pass the limit of {} steps a pass",
                              batch.sequences, batch.slice_size, max_steps),
                  fmt::format("Use slices of at least {}.",
                              ceil_div(batch.sequences, std::max<std::int64_t>(most_slices, 1))));
}

/// A request for the ranks that a schedule was written for.
PlanRequest request_behind(PlanRequest request, const Schedule& schedule) {
  request.graph = schedule.graph;
  request.execution = schedule.execution;
  request.job.batch = schedule.batch.sequences;
  request.plan.slice = schedule.batch.slice_size;
  request.stages = stages_in(schedule);
  if (request.stages == 1) return request;
  // The first wave ends where a slice first reaches the last operation.
  for (const Step& step : schedule.phases.front().steps) {
    if (step.operation + 1 == std::ssize(schedule.graph->operations)) break;
    request.wave_slices = std::max(request.wave_slices, step.slice + 1);
  }
  return request;
}

}  // namespace

PlannedSchedule schedule_plan(const PlanRequest& request) {
  const Workload work = workload_for(request);
  check_step_count(*request.graph, work.batch);
  const std::vector<Stage> stages = stages_of(request);
  std::vector<Settler> settlers;
  settlers.reserve(stages.size());
  for (const Stage& stage : stages) settlers.emplace_back(request, work, stage);
  const auto settle = [&](std::int64_t depth, const StageBytes& unforeseen) {
    Settlements all(stages.size());
    for (std::size_t stage = 0; stage < stages.size(); ++stage)
      all[stage] = settlers[stage].settle(depth, unforeseen[stage]);
    return all;
  };
  const std::int64_t wanted_depth = request.plan.prefetch.value_or(1);
  const std::int64_t least_depth = request.plan.prefetch.value_or(0);
  StageBytes last_resort(stages.size());
  for (std::int64_t depth = wanted_depth; depth >= least_depth; --depth) {
    StageBytes unforeseen(stages.size());
    bool hopeless = false;
    for (int attempt = 0; attempt < 4 && !hopeless; ++attempt) {
      const Settlements settled = settle(depth, unforeseen);
      if (!std::ranges::all_of(settled, &Settlement::fits) && depth > least_depth) break;
      Schedule schedule = write_schedule(request, work, stages, settled);
      if (fits(schedule))
        return {std::move(schedule),
                std::ranges::any_of(settled, &Settlement::rings_cut) || depth < wanted_depth};
      const StageBytes beyond = beyond_estimates(request, schedule, settled);
      bool all_hold = true;
      for (std::size_t stage = 0; stage < stages.size(); ++stage) {
        for (const Tier tier : memory_tiers) {
          const Bytes spare = stages[stage].usable[tier] - settled[stage].estimate[tier];
          hopeless |= spare < 0;
          if (beyond[stage][tier] <= spare) continue;
          all_hold = false;
          unforeseen[stage][tier] += beyond[stage][tier];
          last_resort[stage][tier] = stages[stage].usable[tier];
        }
      }
      // Only the disk is short, and spilling more would hide by how little.
      if (all_hold && depth == least_depth) return {std::move(schedule)};
    }
  }
  // Everything that may leave the memories that are short does.
  return {write_schedule(request, work, stages, settle(least_depth, last_resort)),
          least_depth < wanted_depth};
}

std::int64_t longest_context(const PlanRequest& whole, const Schedule& schedule, std::int64_t limit) {
  const PlanRequest request = request_behind(whole, schedule);
  Workload work = workload_for(request);
  const std::vector<Stage> stages = stages_of(request);
  const std::int64_t depth = request.plan.prefetch.value_or(0);
  // The last token written is never read back, so it takes no room.
  const std::int64_t present = work.positions + 1;
  StageBytes unforeseen(stages.size());
  const auto settle_for = [&](std::int64_t length, std::size_t stage) {
    work.positions = length - 1;
    return Settler(request, work, stages[stage]).settle(depth, unforeseen[stage]);
  };
  // The estimate's error shows only where the schedule has the rings that it assumes: none.
  const auto is_window = [](const Buffer& buffer) { return buffer.use == BufferUse::window; };
  if (stages.size() == 1 && std::ranges::none_of(schedule.buffers, is_window))
    unforeseen = beyond_estimates(request, schedule, {settle_for(present, 0)});
  const std::int64_t least = fits(schedule) ? std::min(present, limit) : 1;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (settle_for(std::max<std::int64_t>(limit, 2), stage).fits) continue;
    limit = last_passing(least, limit, [&](std::int64_t length) { return settle_for(length, stage).fits; });
    if (limit <= 1) return 0;
  }
  return limit;
}

}  // namespace spillcast
