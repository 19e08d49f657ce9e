#include <algorithm>

#include "sim/model/training/derivation.hpp"

namespace spillcast::derivation {
namespace {

struct State {
  const char* name;
  DataType type;
};

std::vector<State> moments_of(Optimizer optimizer) {
  switch (optimizer) {
    case Optimizer::sgd: return {};
    case Optimizer::momentum: return {{"velocity", types::fp32}};
    case Optimizer::adam: return {{"moment 1", types::fp32}, {"moment 2", types::fp32}};
    case Optimizer::adam_bf16: return {{"moment 1", types::bf16}, {"moment 2", types::bf16}};
    case Optimizer::adam_8bit: break;
  }
  const DataType narrow = data_type("int8");
  return {{"moment 1", narrow}, {"moment 2", narrow}};
}

void add_update(Draft& draft, const Operand& part, const std::string& name, std::vector<State> states) {
  const Optimizer optimizer = draft.recipe.optimizer;
  const bool has_master = draft.tensor(part).type != types::fp32 && optimizer != Optimizer::adam_bf16 &&
                          optimizer != Optimizer::adam_8bit;
  Operation update{.name = "update " + name,
                   .kind = OperationKind::update,
                   .layer = draft.tensor(part).layer,
                   .inputs = {{draft.gradient_of[part.tensor], part.first_column, part.columns}},
                   .outputs = {part},
                   .duty = Duty::update};
  // A narrow weight is only rounded from its master, and so is not read.
  if (has_master) {
    states.insert(states.begin(), {"master", types::fp32});
  } else {
    update.inputs.push_back(part);
  }
  for (const State& state : states) {
    update.inputs.push_back(
        draft.fixed(name + " " + state.name, Role::optimizer, part.tensor, part.columns, state.type));
    update.outputs.push_back(update.inputs.back());
  }
  draft.graph.operations.push_back(std::move(update));
}

}  // namespace

void add_updates(Draft& draft) {
  const TrainingRecipe& recipe = draft.recipe;
  const std::vector<State> moments = moments_of(recipe.optimizer);
  std::vector<TensorId> weights;
  for (TensorId id = 0; id < std::ssize(draft.gradient_of); ++id) {
    if (draft.gradient_of[id] != no_tensor) weights.push_back(id);
  }
  std::ranges::stable_sort(weights, {}, [&](TensorId id) { return draft.graph.tensors[id].layer; });
  for (const TensorId id : weights) {
    const Tensor weight = draft.graph.tensors[id];
    const std::int64_t columns = ceil_div(weight.columns, recipe.shards);
    constexpr std::int64_t most_pieces = 32;
    const std::int64_t values = weight.experts * weight.rows * columns;
    const std::int64_t pieces = recipe.most_update_values > 0
                                    ? std::min(most_pieces, ceil_div(values, recipe.most_update_values))
                                    : 1;
    const std::int64_t width = ceil_div(columns, pieces);
    for (std::int64_t first = 0; first < columns; first += width) {
      add_update(draft, {id, first, std::min(width, columns - first)},
                 pieces == 1 ? weight.name : weight.name + "@" + std::to_string(first), moments);
    }
  }
}

}  // namespace spillcast::derivation
