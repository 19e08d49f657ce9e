#include "sim/model/network/arrange.hpp"

#include <algorithm>
#include <numeric>

namespace spillcast {
namespace {

/// More than any usual block has, so that only long skips, as in a U-Net, are cut through.
constexpr std::ptrdiff_t most_products_in_layer = 8;

template <class Visit>
void visit_tensors(Operation& operation, Visit visit) {
  for (auto* operands : {&operation.inputs, &operation.outputs}) {
    for (Operand& operand : *operands) visit(operand.tensor);
  }
  for (TensorId* id : {&operation.weight, &operation.bias, &operation.cache}) {
    if (*id != no_tensor) visit(*id);
  }
}

void drop_unneeded(Graph& graph) {
  std::vector<bool> needed(graph.tensors.size());
  needed[graph.input] = needed[graph.logits] = true;
  const auto is_needed = [&](const Operation& operation) { return needed[operation.outputs[0].tensor]; };
  std::for_each(graph.operations.rbegin(), graph.operations.rend(), [&](Operation& operation) {
    if (is_needed(operation)) visit_tensors(operation, [&](TensorId id) { needed[id] = true; });
  });
  std::erase_if(graph.operations, [&](const Operation& operation) { return !is_needed(operation); });

  std::vector<TensorId> new_ids(needed.size(), no_tensor);
  std::vector<Tensor> kept;
  for (std::size_t id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    new_ids[id] = static_cast<TensorId>(kept.size());
    kept.push_back(std::move(graph.tensors[id]));
  }
  graph.tensors = std::move(kept);
  for (Operation& operation : graph.operations)
    visit_tensors(operation, [&](TensorId& id) { id = new_ids[id]; });
  graph.input = new_ids[graph.input];
  graph.logits = new_ids[graph.logits];
}

/// How many activations are alive just before each operation.
std::vector<int> alive_before(const Graph& graph) {
  const std::size_t count = graph.operations.size();
  std::vector<int> changes(count + 1);
  std::vector<bool> read_later(graph.tensors.size());
  changes[0] = 1;
  for (std::size_t index = count; index-- > 0;) {
    changes[index + 1] += 1;
    for (const Operand& operand : graph.operations[index].inputs) {
      if (!read_later[operand.tensor]) changes[index + 1] -= 1;
      read_later[operand.tensor] = true;
    }
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

/// Products, and norms that come before their product and not after it.
std::vector<std::size_t> possible_starts(const Graph& graph) {
  const auto is_product = [&](std::size_t index) {
    const OperationKind kind = graph.operations[index].kind;
    return kind == OperationKind::convolve || kind == OperationKind::matmul;
  };
  std::vector<std::size_t> starts;
  bool awaits_product = true;
  for (std::size_t index = 0; index < graph.operations.size(); ++index) {
    const OperationKind kind = graph.operations[index].kind;
    const bool is_norm = kind == OperationKind::batch_norm || kind == OperationKind::layer_norm;
    const bool leads = is_norm && index > 0 && !is_product(index - 1);
    if (!leads && !is_product(index)) continue;
    if (!awaits_product) starts.push_back(index);
    awaits_product = leads;
  }
  return starts;
}

void group_in_layers(Graph& graph) {
  const std::vector<int> alive = alive_before(graph);
  const std::vector<std::size_t> starts = possible_starts(graph);
  std::vector<bool> starts_layer(graph.operations.size());
  int level = 1;
  for (auto next = starts.begin(); next != starts.end(); ++next) {
    const auto end = next + std::min(most_products_in_layer, starts.end() - next);
    auto chosen = std::find_if(next, end, [&](std::size_t index) { return alive[index] <= level; });
    if (chosen == starts.end()) break;
    if (chosen == end)
      chosen = std::min_element(next, end, [&](std::size_t a, std::size_t b) { return alive[a] < alive[b]; });
    next = chosen;
    level = alive[*next];
    starts_layer[*next] = true;
  }
  std::int32_t layer = 0;
  std::vector<bool> placed(graph.tensors.size());
  for (std::size_t index = 0; index < graph.operations.size(); ++index) {
    layer += starts_layer[index] ? 1 : 0;
    graph.operations[index].layer = layer;
    visit_tensors(graph.operations[index], [&](TensorId id) {
      if (!placed[id]) graph.tensors[id].layer = layer;
      placed[id] = true;
    });
  }
  graph.blocks = std::max(0, layer - 1);
}

}  // namespace

void arrange_network(Graph& graph) {
  drop_unneeded(graph);
  group_in_layers(graph);
}

}  // namespace spillcast
