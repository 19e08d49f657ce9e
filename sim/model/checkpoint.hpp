#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "sim/model/graph.hpp"

namespace spillcast {

/// One tensor of a user's GGUF or safetensors files, as their headers describe it.
struct StoredTensor {
  std::string name;
  DataType type;
  /// Outermost first.
  std::vector<std::int64_t> shape;
  std::int32_t file = 0;
  /// From the start of the file.
  Bytes offset = 0;
  Bytes bytes = 0;

  std::int64_t values() const;
};

struct Checkpoint {
  std::vector<std::string> files;
  std::vector<StoredTensor> tensors;
};

/// A checkpoint's tensors by name. The checkpoint must outlive it.
using CheckpointIndex = std::unordered_map<std::string_view, const StoredTensor*>;

/// Throws bad input if two tensors have one name.
CheckpointIndex index_checkpoint(const Checkpoint& checkpoint);

/// Null if absent. Also finds a tensor that was saved without its "model." or "transformer." prefix, or under
/// "language_model.".
const StoredTensor* find_stored(const CheckpointIndex& index, std::string_view name);

/// `weight.stored_as`, with the number of the expert filled in.
std::string stored_name(const Tensor& weight, std::int32_t expert = 0);

/// What a checkpoint's tensors tell by themselves.
struct CheckpointCounts {
  std::int64_t values = 0;
  Bytes bytes = 0;
  /// How many different numbers come first in names such as "blk.7.attn_q.weight".
  std::int64_t layers = 0;
  bool has_experts = false;
};

CheckpointCounts count_checkpoint(const Checkpoint& checkpoint);

/// The type that holds the most bytes. The checkpoint must have a tensor.
DataType main_type(const Checkpoint& checkpoint);

}  // namespace spillcast
