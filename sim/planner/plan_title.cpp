#include "sim/planner/plan_title.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/layout.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::planner {
namespace {

/// What spills, lookup tables aside, and who works on it.
struct Habits {
  bool dense_spills = false;
  bool experts_spill = false;
  bool caches_spill = false;
  bool gpu_multiplies = false;
  bool cpu_attends = false;
  /// For each phase.
  std::vector<bool> cpu_multiplies;
};

Habits habits_of(const Schedule& schedule, Tier first) {
  const Graph& graph = *schedule.graph;
  std::vector<bool> spills(graph.tensors.size());
  Habits habits;
  for (const Range& home : schedule.homes) {
    if (schedule.tier_of(home) == first) continue;
    spills[home.tensor] = true;
    habits.caches_spill |= graph.tensors[home.tensor].role == Role::kv;
  }
  for (const Phase& phase : schedule.phases) {
    bool cpu_multiplies = false;
    for (const Step& step : phase.steps) {
      if (step.kind != StepKind::compute) continue;
      const Operation& operation = schedule.operation_of(step);
      const bool on_cpu = schedule.streams[step.stream].kind == StreamKind::cpu;
      habits.cpu_attends |= on_cpu && operation.kind == OperationKind::attention;
      const bool routed = operation.kind == OperationKind::expert_matmul;
      if (operation.weight == no_tensor || (chooses_from_weight(operation) && !routed)) continue;
      (routed ? habits.experts_spill : habits.dense_spills) |= spills[operation.weight];
      (on_cpu ? cpu_multiplies : habits.gpu_multiplies) = true;
    }
    habits.cpu_multiplies.push_back(cpu_multiplies);
  }
  return habits;
}

std::string title_in_ram(const Habits& habits, bool mapped) {
  if (mapped) return "Map the weights, and let the page cache keep what it can";
  const char* weights = habits.dense_spills ? "weights" : "experts";
  if (!habits.dense_spills && !habits.experts_spill)
    return habits.caches_spill ? "Keep the weights in memory, and stream the KV cache from the disk"
                               : "Keep everything in memory";
  if (habits.gpu_multiplies && habits.cpu_multiplies.back())
    return fmt::format("Compute the spilled {} on the CPU", weights);
  return fmt::format("Stream the spilled {}{} from the disk", weights,
                     habits.caches_spill ? " and KV cache" : "");
}

std::string title_with_gpu(const Habits& habits, HostMemory memory) {
  if (!habits.dense_spills && !habits.experts_spill) {
    if (!habits.caches_spill) return "Keep everything on the GPU";
    return habits.cpu_attends ? "Keep the weights on the GPU"
                              : "Keep the weights on the GPU, and stream the KV cache";
  }
  const char* weights = habits.dense_spills ? "weights" : "experts";
  if (habits.cpu_multiplies.front() != habits.cpu_multiplies.back()) {
    return fmt::format(
        fmt::runtime(habits.cpu_multiplies.back()
                         ? "Stream the spilled {} for the prompt, then compute them on the CPU"
                         : "Compute the spilled {} on the CPU for the prompt, then stream them"),
        weights);
  }
  if (habits.cpu_multiplies.front()) return fmt::format("Compute the spilled {} on the CPU", weights);
  if (memory == HostMemory::zero_copy)
    return fmt::format("Let the GPU read the spilled {} in place", weights);
  if (memory == HostMemory::managed)
    return fmt::format("Let the driver page the spilled {} in and out", weights);
  return fmt::format("Stream the spilled {} to the GPU", weights);
}

}  // namespace

std::string plan_title(const Situation& situation, const Forecast& forecast) {
  const Tier first = first_tier(situation.machine());
  const Habits habits = habits_of(forecast.schedule, first);
  const bool mapped = std::ranges::any_of(forecast.schedule.buffers,
                                          [](const Buffer& buffer) { return pages_to_disk(buffer.backing); });
  if (first == Tier::ram) return title_in_ram(habits, mapped);
  std::string title = habits.gpu_multiplies ? title_with_gpu(habits, situation.scenario.plan.host_memory)
                                            : "Compute all the weights on the CPU";
  if (habits.cpu_attends && habits.gpu_multiplies) title += ", with attention on the CPU";
  return mapped ? title + ", through the page cache" : title;
}

}  // namespace spillcast::planner
