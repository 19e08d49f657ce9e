#pragma once

#include <deque>
#include <vector>

#include "executor/status.hpp"
#include "executor/storage/direct_file.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// Where each weight of a graph lies on disk.
class WeightFiles {
 public:
  /// The user's own files, opened read-only. Throws bad input for a tensor that is missing, or whose shape or
  /// type is not the graph's.
  static WeightFiles of_checkpoint(const Graph& graph, const Checkpoint& checkpoint);
  /// A graph whose first tensor, and only weight, is the whole of a file.
  static WeightFiles of_file(const Graph& graph, const std::string& path, Bytes bytes);
  /// Seeded random weights in a scratch file. A tensor's values depend only on its name, shape and type.
  static WeightFiles random(const Graph& graph, const std::string& folder, Status& status);

  /// One piece, or one for each expert.
  const std::vector<FilePiece>& pieces(TensorId weight) const { return pieces_[weight]; }
  const std::deque<DirectFile>& files() const { return files_; }

  WeightFiles(WeightFiles&&) = default;

 private:
  explicit WeightFiles(const Graph& graph) : pieces_(graph.tensors.size()) {}

  /// Pieces point at these, and a deque never moves them.
  std::deque<DirectFile> files_;
  std::vector<std::vector<FilePiece>> pieces_;
};

}  // namespace spillcast
