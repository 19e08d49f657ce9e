#pragma once

#include <optional>

#include "executor/device.hpp"
#include "executor/run/bound_step.hpp"
#include "executor/run/mapped_weights.hpp"
#include "executor/storage/disk_mover.hpp"
#include "executor/storage/weight_files.hpp"

namespace spillcast {

/// Gives a schedule's ranges their places: in a device's memory, in the weights' files or in a scratch file.
class Binding {
 public:
  /// With no `weights`, those on the disk lie in the scratch file too, where steps may change them.
  Binding(const Schedule& schedule, Device& device, const WeightFiles* weights,
          const std::string& scratch_folder);

  /// Reads the weights that live in memory into their homes.
  void load_weights(Status& status) const;
  std::byte* address(const Range& range) const;
  /// These move a part of a tensor into and out of its home, while no task is under way.
  void write_home(TensorId tensor, Bytes offset, std::span<const std::byte> bytes, DiskMover& mover) const;
  void read_home(TensorId tensor, Bytes offset, std::span<std::byte> bytes, DiskMover& mover) const;
  Task task_of(const Phase& phase, const Step& step, std::int64_t iteration, TrainingClock clock = {}) const;
  /// The first of the weights' files and the scratch file, where there are such.
  std::vector<const DirectFile*> files() const;

 private:
  bool in_weight_files(const Range& range) const;
  /// Empty unless the range is a home that stays in its file.
  std::span<const std::byte* const> mapped(const Range& range) const;
  bool takes_whole_blocks(const Range& range) const;
  std::vector<FilePiece> pieces_of(const Range& range, Bytes offset, Bytes bytes) const;
  Task copy(const Range& from, Bytes from_offset, const Range& to, Bytes to_offset, Bytes bytes) const;
  Task gather(const Phase& phase, const Step& step, std::int64_t iteration) const;
  Task compute(const Phase& phase, const Step& step, std::int64_t iteration, TrainingClock clock) const;

  const Schedule& schedule_;
  Device& device_;
  const WeightFiles* weights_;
  MappedWeights mapped_;
  /// By tensor.
  std::vector<bool> lives_on_disk_;
  std::vector<const Range*> homes_;
  /// By buffer, for those in the scratch file.
  std::vector<Bytes> scratch_offsets_;
  std::optional<DirectFile> scratch_;
  /// By stream.
  std::vector<const float*> rotary_frequencies_;
};

}  // namespace spillcast
