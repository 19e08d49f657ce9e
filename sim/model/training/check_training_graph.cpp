#include "sim/model/training/check_training_graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/model/architecture.hpp"

namespace spillcast {
namespace {

bool exists(const Graph& graph, TensorId id) {
  return id >= 0 && id < std::ssize(graph.tensors);
}

bool is_sound(const Graph& graph, const Tensor& tensor) {
  const double values = 1.0 * tensor.experts * tensor.rows * tensor.columns;
  return tensor.layer >= 0 && tensor.layer <= graph.blocks + 1 && tensor.columns >= 1 &&
         static_cast<double>(tensor.columns) <= max_parameters && tensor.experts >= 1 &&
         values <= max_parameters && tensor.per != Rows::position &&
         (!tensor.is_weight() || (tensor.rows >= 1 && tensor.bytes >= 1));
}

bool is_sound(const Graph& graph, const Operation& operation, std::int64_t index) {
  const auto inside = [&](const Operand& operand) {
    return exists(graph, operand.tensor) && operand.first_column >= 0 && operand.columns >= 1 &&
           operand.first_column <= graph.tensors[operand.tensor].columns - operand.columns;
  };
  const auto optional_weight = [&](TensorId id) {
    return id == no_tensor || (exists(graph, id) && graph.tensors[id].is_weight());
  };
  const bool derived = operation.duty != Duty::forward && operation.duty != Duty::update;
  if (derived ? operation.origin < 0 || operation.origin >= index : operation.origin != -1) return false;
  const Operation& origin = derived ? graph.operations[operation.origin] : operation;
  const OperationKind kind = operation.kind;
  const bool multiplies = kind == OperationKind::matmul || kind == OperationKind::expert_matmul ||
                          kind == OperationKind::convolve;
  const bool sums = kind == OperationKind::add || kind == OperationKind::elementwise;
  const std::size_t least = kind == OperationKind::take_batch || kind == OperationKind::rotary ? 2 : 1;
  return origin.origin == -1 && (sums || kind == origin.kind) &&
         (!multiplies || origin.weight != no_tensor) && origin.inputs.size() >= least &&
         origin.outputs.size() >= least &&
         operation.inputs.size() >= (kind == OperationKind::cross_entropy ? 2U : 1U) &&
         !operation.outputs.empty() && std::ranges::all_of(operation.inputs, inside) &&
         std::ranges::all_of(operation.outputs, inside) && optional_weight(operation.weight) &&
         optional_weight(operation.bias) && operation.cache == no_tensor && operation.layer >= 0 &&
         operation.layer <= graph.blocks + 1;
}

}  // namespace

void check_training_graph(const Graph& graph, const std::string& where) {
  const auto require = [&](bool holds, const std::string& name) {
    if (!holds)
      throw bad_input(where, in_quotes(name) + " is not valid in a training graph",
                      "Write the file again with spillcast.");
  };
  require(exists(graph, graph.input) && exists(graph, graph.logits), "input");
  for (const Tensor& tensor : graph.tensors) require(is_sound(graph, tensor), tensor.name);
  for (const Operation& operation : graph.operations)
    require(is_sound(graph, operation, &operation - graph.operations.data()), operation.name);
}

}  // namespace spillcast
