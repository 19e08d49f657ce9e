#include "sim/planner/placement_styles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/events/paging.hpp"
#include "sim/policies/layout.hpp"

namespace spillcast::planner {
namespace {

template <class Value>
std::vector<Value> unless_kept(bool kept, Value own, std::vector<Value> values) {
  return kept ? std::vector{own} : std::move(values);
}

std::vector<HostMemory> host_memories(const Machine& machine) {
  if (machine.device == DeviceKind::cpu) return {HostMemory::pinned};
  if (first_tier(machine) != Tier::gpu) return {HostMemory::pinned, HostMemory::mmap};
  std::vector memories{HostMemory::pinned, HostMemory::mmap, HostMemory::zero_copy};
  // The driver would not keep managed pages within an executor's budget.
  if (spills_managed_memory(machine) && !machine.device) memories.push_back(HostMemory::managed);
  return memories;
}

void add_styles(std::vector<Style>& styles, const Plan& plan, bool off_gpu_too) {
  const bool cpu = plan.spilled_compute == ComputeSide::cpu;
  Style style{fmt::format("{} memory, weights on {}, attention on {}", name_of(plan.host_memory),
                          name_of(plan.spilled_compute), name_of(plan.attention_compute)),
              plan,
              {cpu, plan.spilled_compute != ComputeSide::gpu}};
  style.needed = styles.empty();
  const bool cpu_attends = plan.attention_compute == ComputeSide::cpu;
  const bool usual_memory = style.needed || plan.host_memory == styles.front().plan.host_memory;
  style.offered =
      style.needed || (usual_memory && (!cpu_attends || plan.spilled_compute == ComputeSide::gpu));
  styles.push_back(style);
  if (!off_gpu_too) return;
  style.name += ", none on the GPU";
  style.plan.weights = Shares{0, 1, 0};
  style.off_gpu = true;
  style.needed = false;
  style.offered = cpu && cpu_attends;
  styles.push_back(std::move(style));
}

}  // namespace

std::vector<Style> placement_styles(const Situation& base, const Aims& aims) {
  const Machine& machine = base.machine();
  const Graph& graph = base.model->graph;
  const bool has_link = first_tier(machine) == Tier::gpu;
  std::vector<ComputeSide> sides{ComputeSide::gpu};
  if (!machine.gpus.empty()) sides.push_back(ComputeSide::cpu);
  std::vector<ComputeSide> attention_sides = sides;
  if (!machine.gpus.empty() && workload_of(base.scenario.job, {}).loops.size() > 1)
    sides.push_back(ComputeSide::automatic);
  if (std::ranges::find(graph.operations, OperationKind::attention, &Operation::kind) ==
      graph.operations.end())
    attention_sides.resize(1);
  const bool places_weights = has_link && !aims.keeps("plan.weights") && !aims.keeps("plan.experts");

  const Plan& kept = base.scenario.plan;
  std::vector<Style> styles;
  for (const HostMemory memory :
       unless_kept(aims.keeps("plan.host_memory"), kept.host_memory, host_memories(machine))) {
    for (const ComputeSide side :
         unless_kept(aims.keeps("plan.spilled_compute"), kept.spilled_compute, sides)) {
      // Memory that the GPU reads in place gains nothing where the CPU does the reading.
      if (read_in_place(memory) && side != ComputeSide::gpu && !aims.keeps("plan.host_memory")) continue;
      for (const ComputeSide attention :
           unless_kept(aims.keeps("plan.attention_compute"), kept.attention_compute, attention_sides)) {
        Plan plan = kept;
        plan.host_memory = memory;
        plan.spilled_compute = side;
        plan.attention_compute = attention;
        add_styles(styles, plan, places_weights && side != ComputeSide::gpu && memory == HostMemory::pinned);
      }
    }
  }
  return styles;
}

}  // namespace spillcast::planner
