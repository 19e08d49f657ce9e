#include "sim/model/training/recompute.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/model/training/training_graph.hpp"

namespace spillcast {

std::vector<Lifetime> lifetimes_of(const Graph& graph) {
  std::vector<Lifetime> lifetimes(graph.tensors.size());
  const std::int32_t turn = backward_start(graph);
  for (std::int32_t index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    for (const Operand& input : operation.inputs) {
      Lifetime& lifetime = lifetimes[input.tensor];
      if (lifetime.made < 0 || lifetime.saved()) continue;
      (index < turn ? lifetime.last_forward_use : lifetime.first_later_use) = index;
    }
    for (const Operand& output : operation.outputs) {
      if (index < turn && graph.tensors[output.tensor].role == Role::activation)
        lifetimes[output.tensor] = {index, index};
    }
  }
  return lifetimes;
}

std::vector<bool> checkpoints(const Graph& graph, std::int32_t layers) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(graph);
  const std::int32_t last_layer = graph.operations[backward_start(graph) - 1].layer;
  // Counted from the end, so that a short segment is the first.
  const auto segment = [&](std::int32_t index) {
    return (last_layer - graph.operations[index].layer) / layers;
  };
  std::vector<bool> kept(graph.tensors.size());
  for (std::size_t id = 0; id < kept.size(); ++id) {
    const Lifetime& lifetime = lifetimes[id];
    kept[id] = lifetime.made <= 0 || graph.tensors[id].is_weight() || segment(lifetime.made) == 0 ||
               segment(lifetime.made) != segment(lifetime.last_forward_use);
  }
  return kept;
}

std::vector<std::int32_t> operations_behind(const Graph& graph, std::span<const Lifetime> lifetimes,
                                            TensorId tensor, const std::vector<bool>& available) {
  std::set<std::int32_t> needed;
  for (std::vector<TensorId> open{tensor}; !open.empty();) {
    const std::int32_t maker = lifetimes[open.back()].made;
    open.pop_back();
    if (!needed.insert(maker).second) continue;
    for (const Operand& input : graph.operations[maker].inputs) {
      if (!available[input.tensor]) open.push_back(input.tensor);
    }
  }
  return {needed.begin(), needed.end()};
}

Graph with_recomputation(const Graph& graph, std::vector<bool> kept) {
  const std::vector<Lifetime> lifetimes = lifetimes_of(graph);
  const std::int32_t turn = backward_start(graph);
  Graph result = graph;
  result.operations.resize(turn);
  std::vector<TensorId> latest(graph.tensors.size());
  std::iota(latest.begin(), latest.end(), 0);
  const auto append = [&](Operation operation) {
    for (Operand& input : operation.inputs) input.tensor = latest[input.tensor];
    result.operations.push_back(std::move(operation));
  };
  const auto repeat = [&](std::int32_t index) {
    Operation again = graph.operations[index];
    again.name += " again";
    again.duty = Duty::recompute;
    again.origin = index;
    // Running statistics have already taken this batch in.
    const auto lasts = [&](const Operand& operand) {
      return graph.tensors[operand.tensor].role != Role::activation;
    };
    std::erase_if(again.inputs, lasts);
    std::erase_if(again.outputs, lasts);
    for (Operand& output : again.outputs) {
      const auto fresh = static_cast<TensorId>(result.tensors.size());
      result.tensors.emplace_back(graph.tensors[output.tensor]).name += " again";
      if (!kept[output.tensor]) latest[output.tensor] = fresh;
      kept[output.tensor] = true;
      output.tensor = fresh;
    }
    append(std::move(again));
  };
  for (const Operation& operation : std::span(graph.operations).subspan(turn)) {
    for (const Operand& input : operation.inputs) {
      if (kept[input.tensor]) continue;
      for (const std::int32_t index : operations_behind(graph, lifetimes, input.tensor, kept)) repeat(index);
    }
    append(operation);
  }
  return result;
}

}  // namespace spillcast
