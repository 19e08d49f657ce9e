#include "sim/planner/job_sizes.hpp"

#include <algorithm>

#include "sim/policies/working_memory.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::planner {

JobSizes::JobSizes(const Graph& graph, const Job& job) : blocks(std::max(graph.blocks, 1)) {
  Workload work = workload_of(job, {});
  for (const Loop& loop : work.loops) passes.push_back({loop});
  add_weights(graph, work);
  add_states(graph, work);
  // With this many sequences, rounding to the alignment adds next to nothing.
  constexpr std::int64_t many = 64;
  work.batch = {many, many};
  scratch = static_cast<double>(WorkingMemory(graph, work, Tier::gpu, false).scratch()) / many;
  hidden = static_cast<double>(hidden_bytes(graph, 1, work.most_tokens()));
}

void JobSizes::add_weights(const Graph& graph, const Workload& work) {
  const std::vector<std::int32_t> last_use = last_uses(graph);
  const Tiling tiling(graph);
  std::vector<double> pieces(graph.blocks + 2);
  for (std::int32_t index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    for (const TensorId id : {operation.weight, operation.bias}) {
      if (id == no_tensor || last_use[id] != index) continue;
      const Tensor& tensor = graph.tensors[id];
      const auto bytes = static_cast<double>(tensor.bytes);
      largest_tensor = std::max(largest_tensor, bytes);
      most_pieces_of_a_layer = std::max(most_pieces_of_a_layer, ++pieces[operation.layer]);
      if (tensor.role == Role::expert) {
        experts += bytes;
        if (id != operation.weight) continue;
        expert_reach =
            static_cast<double>(work.most_tokens()) * operation.attributes.experts_used / tensor.experts;
        largest_piece = std::max(largest_piece, bytes * std::min(1.0, expert_reach));
      } else if (chooses_from_weight(operation)) {
        tables += bytes;
      } else {
        dense += bytes;
        if (operation.layer > graph.blocks) head += bytes;
        if (operation.layer > graph.blocks || operation.layer == 0) outside_blocks += bytes;
        if (id == operation.weight)
          largest_piece = std::max(largest_piece, static_cast<double>(tiling.piece_bytes(operation)));
      }
    }
  }
}

void JobSizes::add_states(const Graph& graph, const Workload& work) {
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.per != Rows::position) continue;
    const auto held = [&](std::int64_t positions) {
      return static_cast<double>(cache_bytes(tensor, 1, positions));
    };
    caches += held(work.positions);
    largest_cache = std::max(largest_cache, held(work.positions));
    for (Pass& pass : passes) {
      // A window bends the line downwards, so the mean of the ends is not above the true mean.
      pass.cache_read += (held(pass.loop.past(0)) + held(pass.loop.past(pass.loop.iterations - 1))) / 2;
      pass.cache_written += held(pass.loop.tokens);
    }
  }
  const std::vector<std::int32_t> last_use = last_uses(graph);
  for (const Operation& operation : graph.operations) {
    for (const Operand& output : operation.outputs) {
      if (graph.operations[last_use[output.tensor]].layer <= operation.layer) continue;
      for (Pass& pass : passes)
        pass.hidden +=
            static_cast<double>(activation_bytes(graph.tensors[output.tensor], 1, pass.loop.tokens));
    }
  }
}

}  // namespace spillcast::planner
