#include "api/detail/plan_batches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/planner/training_space.hpp"
#include "sim/policies/layout.hpp"

namespace spillcast {

std::vector<Advice> batch_advice(const Situation& situation, const planner::Aims& aims) {
  if (situation.scenario.job.kind != JobKind::train || situation.scenario.engine.name) return {};
  const planner::LargestBatches largest = planner::largest_batches(situation, aims);
  const auto count = [&](std::int64_t batch) {
    return batch == 0               ? "none"
           : batch == largest.limit ? fmt::format("{} or more", batch)
                                    : std::to_string(batch);
  };
  const std::int64_t most = std::max({largest.resident, largest.recomputing, largest.offloading});
  if (most == 0) return {};
  std::vector<Setting> settings{{"job.batch", std::to_string(most)}};
  if (situation.scenario.job.micro_batch) settings.push_back({"job.micro_batch", std::to_string(most)});
  return {
      {.subject = "batch",
       .sentence = fmt::format("The largest batch that fits in one pass: {} as it is, {} with recomputation, "
                               "and {} with offloading to {}.",
                               count(largest.resident), count(largest.recomputing), count(largest.offloading),
                               first_tier(situation.machine()) == Tier::gpu ? "RAM" : "the disk"),
       .settings = settings}};
}

std::string training_caveat(const planner::Found& plan, const planner::Found& best) {
  const Schedule& schedule = plan.forecast.schedule;
  const std::vector<Operation>& operations = schedule.graph->operations;
  const bool normalises = std::ranges::count(operations, OperationKind::batch_norm, &Operation::kind) > 0;
  const bool accumulates = schedule.training &&
                           schedule.batch.sequences < best.forecast.schedule.batch.sequences &&
                           plan.situation.scenario.job.micro_batch;
  return normalises && accumulates ? " Accumulation changes batch normalisation." : "";
}

}  // namespace spillcast
