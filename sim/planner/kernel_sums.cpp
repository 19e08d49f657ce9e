#include "sim/planner/kernel_sums.hpp"

#include <algorithm>

#include "sim/events/kernel_cost.hpp"
#include "sim/model/alike.hpp"
#include "sim/policies/workload.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::planner {
namespace {

constexpr StreamId gpu_stream = 0;
constexpr StreamId cpu_stream = 1;

Group group_of(const Graph& graph, const Operation& operation) {
  if (operation.kind == OperationKind::attention) return Group::attention;
  if (operation.kind == OperationKind::expert_matmul) return Group::experts;
  if (operation.weight == no_tensor || chooses_from_weight(operation)) return Group::other;
  if (operation.layer > graph.blocks) return Group::head;
  return graph.tensors[operation.weight].name.find("shexp") == std::string::npos ? Group::dense
                                                                                 : Group::shared;
}

/// A step with the ranges that a kernel's time depends on.
Step add_step(const Graph& graph, Phase& phase, std::int32_t index, const Tile& tile) {
  const Operation& operation = graph.operations[index];
  std::vector<Range> reads;
  reads.reserve(operation.inputs.size() + 1);
  for (const Operand& input : operation.inputs) reads.push_back({.tensor = input.tensor});
  if (operation.weight != no_tensor)
    reads.push_back(
        {.tensor = operation.weight, .bytes = tile_extent(graph.tensors[operation.weight], tile).bytes});
  phase.add({.operation = index, .tile = tile}, reads, {});
  return phase.steps.back();
}

/// Attention grows along a line that may bend either way, so the mean is no less than the lesser of the
/// middle and the mean of the ends.
KernelTime mean_time(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step) {
  const auto at = [&](std::int64_t iteration) {
    return kernel_cost(schedule, machine, phase, step, iteration);
  };
  const std::int64_t last = phase.iterations - 1;
  KernelTime time = at(last / 2);
  if (last == 0 || schedule.operation_of(step).kind != OperationKind::attention) return time;
  const KernelTime ends = at(0) + at(last);
  time.seconds = std::min(time.seconds, ends.seconds / 2);
  time.bytes = std::min(time.bytes, ends.bytes / 2);
  return time;
}

}  // namespace

void PassKernels::add(const PassKernels& other, double times) {
  gpu_seconds.add(other.gpu_seconds, times);
  cpu_seconds.add(other.cpu_seconds, times);
  cpu_bytes.add(other.cpu_bytes, times);
  experts_chosen += times * other.experts_chosen;
}

KernelSums::KernelSums(const Situation& situation, std::vector<Loop> loops)
    : graph_(situation.model, &situation.model->graph),
      machine_(situation.machine()),
      plain_attention_(situation.scenario.job.plain_attention),
      loops_(std::move(loops)) {
  std::vector<double> counts(graph_->operations.size());
  for (const std::int32_t first : first_alike(*graph_)) ++counts[first];
  const Tiling tiling(*graph_);
  for (std::int32_t index = 0; index < std::ssize(counts); ++index) {
    const Operation& operation = graph_->operations[index];
    if (counts[index] > 0)
      distinct_.push_back({index, counts[index], group_of(*graph_, operation), tiling.tiles(operation)});
  }
}

const std::vector<PassKernels>& KernelSums::of_slice(std::int64_t sequences) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = known_.find(sequences); found != known_.end()) return found->second;
  std::vector<PassKernels> sums;
  sums.reserve(loops_.size());
  for (const Loop& loop : loops_) sums.push_back(sum(loop, sequences));
  return known_.emplace(sequences, std::move(sums)).first->second;
}

PassKernels KernelSums::sum(const Loop& loop, std::int64_t sequences) const {
  Schedule schedule{graph_, {sequences, sequences}, plain_attention_};
  schedule.streams = {{StreamKind::gpu}, {StreamKind::cpu}};
  Phase phase{loop};
  PassKernels sums;
  for (const auto& [index, count, group, tiles] : distinct_) {
    for (const Tile& tile : tiles) {
      Step step = add_step(*graph_, phase, index, tile);
      step.stream = cpu_stream;
      const KernelTime on_cpu = mean_time(schedule, machine_, phase, step);
      sums.cpu_seconds[group] += count * on_cpu.seconds;
      sums.cpu_bytes[group] += count * on_cpu.bytes;
      if (machine_.gpus.empty()) continue;
      step.stream = gpu_stream;
      sums.gpu_seconds[group] += count * mean_time(schedule, machine_, phase, step).seconds;
    }
    if (group != Group::experts) continue;
    const Operation& operation = graph_->operations[index];
    const Tensor& weight = graph_->tensors[operation.weight];
    sums.experts_chosen =
        choice_of(*graph_, operation, weight, sequences, loop.tokens).expected / weight.experts;
  }
  return sums;
}

}  // namespace spillcast::planner
