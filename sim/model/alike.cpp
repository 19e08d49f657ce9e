#include "sim/model/alike.hpp"

#include <algorithm>

namespace spillcast {
namespace {

/// Enough for patterns such as five layers with a window and then one without.
constexpr std::ptrdiff_t longest_period = 6;

bool same_shape(const Graph& graph, TensorId first, TensorId second) {
  if (first == no_tensor || second == no_tensor) return first == second;
  const Tensor& a = graph.tensors[first];
  const Tensor& b = graph.tensors[second];
  return a.columns == b.columns && a.rows == b.rows && a.bytes == b.bytes && a.experts == b.experts &&
         a.per == b.per && a.role == b.role && a.image == b.image && a.type.encoding == b.type.encoding &&
         a.type.bits() == b.type.bits();
}

bool alike(const Graph& graph, const Operation& a, const Operation& b) {
  const auto same_operand = [&](const Operand& x, const Operand& y) {
    return x.columns == y.columns && same_shape(graph, x.tensor, y.tensor);
  };
  return a.kind == b.kind && a.name == b.name && a.attributes == b.attributes &&
         same_shape(graph, a.weight, b.weight) && same_shape(graph, a.bias, b.bias) &&
         same_shape(graph, a.cache, b.cache) && std::ranges::equal(a.inputs, b.inputs, same_operand) &&
         std::ranges::equal(a.outputs, b.outputs, same_operand);
}

}  // namespace

std::vector<std::int32_t> first_alike(const Graph& graph) {
  const std::vector<Operation>& operations = graph.operations;
  std::vector<std::int32_t> first(operations.size());
  std::vector<std::int32_t> layer_starts;
  for (std::int32_t index = 0; index < std::ssize(operations); ++index) {
    if (index == 0 || operations[index].layer != operations[index - 1].layer) layer_starts.push_back(index);
    first[index] = index;
    for (std::ptrdiff_t back = 1; back <= longest_period && back < std::ssize(layer_starts); ++back) {
      const std::int32_t earlier = layer_starts.rbegin()[back] + index - layer_starts.back();
      if (!alike(graph, operations[index], operations[earlier])) continue;
      first[index] = first[earlier];
      break;
    }
  }
  return first;
}

}  // namespace spillcast
