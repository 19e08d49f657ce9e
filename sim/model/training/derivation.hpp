#pragma once

#include <string>
#include <vector>

#include "sim/model/training/training_graph.hpp"

/// The stages in which `training_graph` extends a forward graph.
namespace spillcast::derivation {

/// A training graph in the making.
struct Draft {
  Graph graph;
  const TrainingRecipe& recipe;
  /// By tensor: a weight that is trained, or an activation that depends on one.
  std::vector<bool> needs_gradient;
  /// By forward operation: what its backward pass reads, beside the gradients of its results.
  std::vector<std::vector<Operand>> saved;
  /// By weight, or `no_tensor`.
  std::vector<TensorId> gradient_of;

  const Tensor& tensor(const Operand& operand) const { return graph.tensors[operand.tensor]; }
  Operand whole(TensorId id) const { return {id, 0, graph.tensors[id].columns}; }
  bool trains(TensorId weight) const { return weight != no_tensor && needs_gradient[weight]; }
  bool eager() const { return recipe.kernels == JobKernels::eager; }

  Operand add(Tensor made);
  /// With the rows and the layer of `like`.
  Operand activation(std::string name, const Operand& like, std::int64_t columns, DataType type);
  /// With the shape of `like`, cut down to `columns`.
  Operand fixed(std::string name, Role role, TensorId like, std::int64_t columns, DataType type);
};

/// Puts `take_batch` first, drops `argmax`, and adds any adapters.
void adapt_forward(Draft& draft);
/// Fills `saved`, and gives forward operations the further results that exist only to be saved.
void save_for_backward(Draft& draft);
void add_loss_and_backward(Draft& draft);
void add_updates(Draft& draft);

}  // namespace spillcast::derivation
