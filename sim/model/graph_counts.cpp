#include "sim/model/graph_counts.hpp"

#include "sim/model/network/network.hpp"

namespace spillcast {

GraphCounts count_graph(const Graph& graph) {
  GraphCounts counts;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.role == Role::kv) counts.kv_bytes_per_token += tensor.type.bytes_of(tensor.columns);
    if (!tensor.is_weight()) continue;
    if (!is_running_statistics(tensor)) counts.parameters += tensor.values();
    counts.weight_bytes += tensor.bytes;
    if (tensor.role == Role::expert) counts.expert_bytes += tensor.bytes;
  }
  counts.active_parameters = counts.parameters;
  for (const Operation& operation : graph.operations) {
    if (operation.kind != OperationKind::expert_matmul) continue;
    for (const TensorId id : {operation.weight, operation.bias}) {
      if (id == no_tensor) continue;
      const Tensor& stack = graph.tensors[id];
      counts.active_parameters -=
          (stack.experts - operation.attributes.experts_used) * stack.rows * stack.columns;
    }
  }
  return counts;
}

}  // namespace spillcast
