#include <algorithm>
#include <utility>

#include "sim/model/network/network.hpp"
#include "sim/model/training/derivation.hpp"

namespace spillcast::derivation {
namespace {

using Kind = OperationKind;

/// The next micro-batch arrives in homes of its own while this one is in use.
Operation take_batch(Draft& draft) {
  Graph& graph = draft.graph;
  graph.tensors[graph.input].role = Role::activation;
  const Operand labels = draft.activation("labels", draft.whole(graph.logits), 1, types::int32);
  graph.tensors[labels.tensor].layer = 0;
  Operation take{
      .name = "take_batch", .kind = Kind::take_batch, .outputs = {draft.whole(graph.input), labels}};
  for (const Operand& taken : take.outputs) {
    Tensor next = draft.tensor(taken);
    next.name = "next " + next.name;
    next.role = Role::input;
    take.inputs.push_back(draft.add(std::move(next)));
  }
  return take;
}

Operation adapter_product(Draft& draft, const Operation& base, const std::string& suffix, const Operand& x,
                          std::int64_t outputs) {
  const Tensor y = draft.tensor(base.outputs[0]);
  const std::int64_t positions = positions_in_row(draft.graph, base);
  const std::int64_t inputs = x.columns / positions;
  const Operand weight = draft.add({.name = draft.graph.tensors[base.weight].name + suffix,
                                    .role = Role::weight,
                                    .type = y.type,
                                    .layer = base.layer,
                                    .per = Rows::fixed,
                                    .columns = inputs,
                                    .rows = outputs,
                                    .bytes = y.type.bytes_of(outputs * inputs)});
  draft.needs_gradient[weight.tensor] = true;
  return {.name = base.name + suffix,
          .kind = Kind::matmul,
          .layer = base.layer,
          .inputs = {x},
          .outputs = {draft.activation(y.name + suffix, base.outputs[0], positions * outputs, y.type)},
          .weight = weight.tensor};
}

/// y = x W + (x A) B, of which only A and B are trained.
void add_adapted(Draft& draft, Operation base) {
  const Operand y = base.outputs[0];
  Operation down = adapter_product(draft, base, ".lora_a", base.inputs[0], draft.recipe.lora_rank);
  Operation up = adapter_product(draft, base, ".lora_b", down.outputs[0],
                                 y.columns / positions_in_row(draft.graph, base));
  base.outputs[0] = draft.activation(draft.tensor(y).name + ".frozen", y, y.columns, draft.tensor(y).type);
  Operation sum{.name = base.name + ".lora_add",
                .kind = Kind::add,
                .layer = base.layer,
                .inputs = {base.outputs[0], up.outputs[0]},
                .outputs = {y}};
  for (Operation* operation : {&base, &down, &up, &sum})
    draft.graph.operations.push_back(std::move(*operation));
}

void mark_gradients(Draft& draft) {
  for (const Operation& operation : draft.graph.operations) {
    bool depends = std::ranges::any_of(
        operation.inputs, [&](const Operand& input) { return draft.needs_gradient[input.tensor]; });
    for (const TensorId weight : {operation.weight, operation.bias}) {
      // A router's bias steers its choice, which has no gradient.
      if (weight == no_tensor || operation.kind == Kind::route) continue;
      if (draft.recipe.lora_rank == 0) draft.needs_gradient[weight] = true;
      depends |= draft.needs_gradient[weight];
    }
    for (const Operand& output : operation.outputs)
      draft.needs_gradient[output.tensor] = depends && draft.tensor(output).type.is_plain();
  }
}

}  // namespace

void adapt_forward(Draft& draft) {
  std::vector<Operation> forward = std::exchange(draft.graph.operations, {});
  draft.graph.operations.reserve(4 * forward.size());
  draft.graph.operations.push_back(take_batch(draft));
  for (Operation& operation : forward) {
    if (operation.kind == Kind::argmax) continue;
    const bool in_block = operation.layer >= 1 && operation.layer <= draft.graph.blocks;
    if (draft.recipe.lora_rank > 0 && operation.kind == Kind::matmul && in_block) {
      add_adapted(draft, std::move(operation));
    } else {
      draft.graph.operations.push_back(std::move(operation));
    }
  }
  mark_gradients(draft);
}

}  // namespace spillcast::derivation
