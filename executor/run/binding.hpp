#pragma once

#include <optional>

#include "executor/device.hpp"
#include "executor/run/mapped_weights.hpp"
#include "executor/storage/weight_files.hpp"

namespace spillcast {

/// Gives a schedule's ranges their places: in a device's memory, in the weights' files or in a scratch file.
class Binding {
 public:
  Binding(const Schedule& schedule, Device& device, const WeightFiles& weights,
          const std::string& scratch_folder);

  /// Reads the weights that live in memory into their homes.
  void load_weights(Status& status) const;
  std::byte* address(const Range& range) const;
  Task task_of(const Phase& phase, const Step& step, std::int64_t iteration) const;
  /// Null where nothing but weights is on the disk.
  const DirectFile* scratch_file() const { return scratch_ ? &*scratch_ : nullptr; }

 private:
  /// Empty unless the range is a home that stays in its file.
  std::span<const std::byte* const> mapped(const Range& range) const;
  bool takes_whole_blocks(const Range& range) const;
  std::vector<FilePiece> pieces_of(const Range& range, Bytes offset, Bytes bytes) const;
  Task copy(const Range& from, Bytes from_offset, const Range& to, Bytes to_offset, Bytes bytes) const;
  Task gather(const Phase& phase, const Step& step, std::int64_t iteration) const;
  Task compute(const Phase& phase, const Step& step, std::int64_t iteration) const;

  const Schedule& schedule_;
  Device& device_;
  const WeightFiles& weights_;
  MappedWeights mapped_;
  /// By tensor.
  std::vector<bool> lives_on_disk_;
  /// By buffer, for those in the scratch file.
  std::vector<Bytes> scratch_offsets_;
  std::optional<DirectFile> scratch_;
  /// By stream.
  std::vector<const float*> rotary_frequencies_;
};

}  // namespace spillcast
