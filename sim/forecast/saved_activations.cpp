#include "sim/forecast/saved_activations.hpp"

#include "sim/model/training/recompute.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {

SavedActivations saved_activations_of(const Schedule& training) {
  const Graph& graph = *training.graph;
  const Phase& phase = training.phases.front();
  const auto bytes_of = [&](TensorId id) {
    return tensor_bytes(graph.tensors[id], training.batch.sequences, phase.tokens);
  };
  std::vector<bool> copied(graph.tensors.size());
  for (const Step& step : phase.steps) {
    if (step.kind == StepKind::copy) copied[phase.reads(step)[0].tensor] = true;
  }
  SavedActivations saved;
  const std::vector<Lifetime> lifetimes = lifetimes_of(graph);
  for (TensorId id = 0; id < std::ssize(lifetimes); ++id) {
    if (lifetimes[id].saved()) (copied[id] ? saved.offloaded : saved.kept) += bytes_of(id);
  }
  std::vector<bool> uncounted(graph.tensors.size());
  for (const Operation& operation : graph.operations) {
    if (operation.duty == Duty::recompute) {
      for (const Operand& output : operation.outputs) uncounted[output.tensor] = true;
      continue;
    }
    for (const Operand& input : operation.inputs) {
      if (uncounted[input.tensor]) saved.recomputed += bytes_of(input.tensor);
      uncounted[input.tensor] = false;
    }
  }
  return saved;
}

}  // namespace spillcast
