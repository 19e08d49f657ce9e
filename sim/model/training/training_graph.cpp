#include "sim/model/training/training_graph.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "sim/model/training/derivation.hpp"

namespace spillcast {
namespace derivation {

Operand Draft::add(Tensor made) {
  graph.tensors.push_back(std::move(made));
  needs_gradient.push_back(false);
  gradient_of.push_back(no_tensor);
  return whole(static_cast<TensorId>(graph.tensors.size() - 1));
}

Operand Draft::activation(std::string name, const Operand& like, std::int64_t columns, DataType type) {
  const Tensor& model = tensor(like);
  return add({.name = std::move(name),
              .type = type,
              .layer = model.layer,
              .per = model.per,
              .columns = columns,
              .image = columns == model.columns ? model.image : ImageShape{}});
}

Operand Draft::fixed(std::string name, Role role, TensorId like, std::int64_t columns, DataType type) {
  const Tensor& model = graph.tensors[like];
  return add({.name = std::move(name),
              .role = role,
              .type = type,
              .layer = model.layer,
              .per = Rows::fixed,
              .columns = columns,
              .rows = model.rows,
              .experts = model.experts,
              .bytes = type.bytes_of(model.experts * model.rows * columns),
              .image = columns == model.columns ? model.image : ImageShape{}});
}

}  // namespace derivation

Graph training_graph(const Graph& forward, const TrainingRecipe& recipe) {
  derivation::Draft draft{.graph = forward,
                          .recipe = recipe,
                          .needs_gradient = std::vector<bool>(forward.tensors.size()),
                          .gradient_of = std::vector<TensorId>(forward.tensors.size(), no_tensor)};
  derivation::adapt_forward(draft);
  derivation::save_for_backward(draft);
  derivation::add_loss_and_backward(draft);
  derivation::add_updates(draft);
  if (draft.graph.operations.back().duty != Duty::update) {
    throw bad_input("job.kind", "the model has no weight to train", "Use job.kind = \"forward\".");
  }
  return std::move(draft.graph);
}

bool may_overwrite_input(const Graph& graph, const Operation& operation) {
  const OperationKind kind = operation.kind;
  const bool streams = kind == OperationKind::activate || kind == OperationKind::add ||
                       (kind == OperationKind::batch_norm && operation.duty == Duty::backward) ||
                       (kind == OperationKind::cross_entropy && operation.weight == no_tensor);
  if (!streams) return false;
  const Tensor& from = graph.tensors[operation.inputs[0].tensor];
  const Tensor& to = graph.tensors[operation.outputs[0].tensor];
  return !to.is_weight() && from.per == to.per && from.columns == to.columns && from.type == to.type &&
         operation.inputs[0].columns == from.columns;
}

std::int32_t backward_start(const Graph& graph) {
  const auto later = [](const Operation& operation) { return operation.duty != Duty::forward; };
  return static_cast<std::int32_t>(std::ranges::find_if(graph.operations, later) - graph.operations.begin());
}

std::int32_t update_start(const Graph& graph) {
  return static_cast<std::int32_t>(std::ranges::find(graph.operations, Duty::update, &Operation::duty) -
                                   graph.operations.begin());
}

}  // namespace spillcast
