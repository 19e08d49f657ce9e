#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/status.hpp"
#include "executor/storage/npy.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

struct DataFiles {
  /// With none, the samples and their labels are seeded random ones.
  std::string samples;
  /// May be empty.
  std::string labels;
  /// Each epoch has a seeded order of its own. Otherwise the order is the file's.
  bool shuffles = false;
};

/// A network's samples and labels as one endless sequence, epoch after epoch. They stay in their files.
class DataSet {
 public:
  /// Reads the headers. Throws bad input unless the files suit the graph's input and each other.
  DataSet(const DataFiles& files, const Graph& graph, std::uint64_t seed);

  /// Reads every label, and throws bad input for one that is no class. Returns warnings.
  std::vector<std::string> check_labels(std::int64_t batch, Status& status);

  /// The samples in an epoch, or 0 for random ones.
  std::int64_t size() const { return samples_ ? samples_->rows() : 0; }
  bool has_labels() const { return labels_.has_value(); }

  /// `labels` may be null.
  void read(std::int64_t first, std::int64_t count, float* samples, std::int32_t* labels);

 private:
  void fit_samples(const Tensor& input);
  void fit_labels() const;
  void read_labels(std::int64_t first_row, std::int64_t count, std::int32_t* to);
  std::int64_t row_at(std::int64_t place) const;

  std::optional<NpyReader> samples_;
  std::optional<NpyReader> labels_;
  std::int64_t sample_values_;
  std::int64_t classes_;
  bool shuffles_;
  std::uint64_t seed_;
};

}  // namespace spillcast
