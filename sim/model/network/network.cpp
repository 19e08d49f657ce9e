#include "sim/model/network/network.hpp"

namespace spillcast {

bool takes_samples(const Graph& graph) {
  return graph.input >= 0 && graph.input < std::ssize(graph.tensors) &&
         graph.tensors[graph.input].per == Rows::sequence &&
         graph.tensors[graph.input].type.encoding != Encoding::index;
}

bool is_running_statistics(const Tensor& weight) {
  return weight.rows == 2 && weight.stored_as.ends_with("running_mean");
}

std::vector<std::string> stored_parts(const Tensor& weight) {
  if (!is_running_statistics(weight)) return {weight.stored_as};
  return {weight.stored_as, weight.stored_as.substr(0, weight.stored_as.rfind("mean")) + "var"};
}

std::int64_t positions_in_row(const Graph& graph, const Operation& operation) {
  if (!takes_samples(graph)) return 1;
  const Attributes& set = operation.attributes;
  if (operation.kind == OperationKind::attention)
    return operation.inputs[0].columns / (std::int64_t{set.heads} * set.head_columns);
  if (operation.kind != OperationKind::matmul) return 1;
  const Tensor& weight = graph.tensors[operation.weight];
  return operation.inputs[0].columns / (set.transposed ? weight.rows : weight.columns);
}

double flops_per_sample(const Graph& graph, const Operation& operation) {
  const auto positions = static_cast<double>(positions_in_row(graph, operation));
  const auto results = static_cast<double>(operation.outputs[0].columns);
  switch (operation.kind) {
    case OperationKind::convolve:
      return 2 * results * static_cast<double>(graph.tensors[operation.weight].columns);
    case OperationKind::matmul:
      return 2 * positions * static_cast<double>(graph.tensors[operation.weight].values());
    case OperationKind::attention: return 4 * positions * results;
    default: return 0;
  }
}

}  // namespace spillcast
