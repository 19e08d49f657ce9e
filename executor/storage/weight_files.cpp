#include "executor/storage/weight_files.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace spillcast {
namespace {

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::vector<std::string> sides;
  sides.reserve(shape.size());
  for (const std::int64_t side : shape) sides.push_back(std::to_string(side));
  return "[" + join(sides, ", ") + "]";
}

const StoredTensor& stored_weight(const Checkpoint& checkpoint, const CheckpointIndex& index,
                                  const Tensor& weight, std::int32_t expert) {
  const std::string name = stored_name(weight, expert);
  const std::string fix =
      "Check that config.json and the weights belong to one model, or download them again.";
  const StoredTensor* stored = find_stored(index, name);
  if (stored == nullptr) {
    throw bad_input(printable(checkpoint.files.front()), "the tensor " + in_quotes(name) + " is missing",
                    fix);
  }
  std::vector<std::int64_t> shape{weight.rows, weight.columns};
  if (weight.rows == 1 && stored->shape.size() == 1) shape.erase(shape.begin());
  if (stored->shape != shape || stored->type != weight.type) {
    throw bad_input(
        fmt::format("{}, tensor {}", printable(checkpoint.files[stored->file]), in_quotes(name)),
        fmt::format("it is {} {}, but the model needs {} {}", stored->type.name, shape_text(stored->shape),
                    weight.type.name, shape_text(shape)),
        stored->type == weight.type ? fix : "A run reads the files as they are, so leave out model.weights.");
  }
  return *stored;
}

}  // namespace

WeightFiles WeightFiles::of_file(const Graph& graph, const std::string& path, Bytes bytes) {
  WeightFiles weights(graph);
  weights.pieces_[0] = {{&weights.files_.emplace_back(DirectFile::open(path)), 0, bytes}};
  return weights;
}

WeightFiles WeightFiles::of_checkpoint(const Graph& graph, const Checkpoint& checkpoint) {
  WeightFiles weights(graph);
  for (const std::string& path : checkpoint.files) weights.files_.push_back(DirectFile::open(path));
  const CheckpointIndex index = index_checkpoint(checkpoint);
  for (std::size_t id = 0; id < graph.tensors.size(); ++id) {
    if (!graph.tensors[id].is_weight()) continue;
    for (std::int32_t expert = 0; expert < graph.tensors[id].experts; ++expert) {
      const StoredTensor& stored = stored_weight(checkpoint, index, graph.tensors[id], expert);
      weights.pieces_[id].push_back({&weights.files_[stored.file], stored.offset, stored.bytes});
    }
  }
  return weights;
}

}  // namespace spillcast
