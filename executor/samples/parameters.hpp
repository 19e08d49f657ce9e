#pragma once

#include <string>
#include <vector>

#include "executor/run/binding.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// An entry of PyTorch's state_dict, and where it lies among a graph's weights.
struct Parameter {
  std::string name;
  std::vector<std::int64_t> shape;
  TensorId tensor = no_tensor;
  std::int64_t first_value = 0;
  std::int64_t values = 0;
  /// PyTorch starts it uniform over `middle` plus or minus `reach`.
  float middle = 0;
  float reach = 0;
};

/// Of a network's forward graph, whose tensors keep their ids in its training graph.
std::vector<Parameter> parameters_of(const Graph& graph);

/// Throws bad input for a parameter that the checkpoint lacks, or holds in another shape or as no floats.
/// A checkpoint with no files passes.
void check_parameters(const std::vector<Parameter>& parameters, const Checkpoint& checkpoint);

/// Fills the weights' homes from the checkpoint, or with seeded first values where that has no files.
void load_parameters(const std::vector<Parameter>& parameters, const Checkpoint& checkpoint,
                     std::uint64_t seed, const Binding& binding, Status& status);

/// Writes a safetensors file of fp32 tensors, atomically. If a value is not finite, it throws a failure and
/// leaves the path as it was.
void save_parameters(const std::vector<Parameter>& parameters, const Binding& binding,
                     const std::string& path, std::int64_t steps);

}  // namespace spillcast
