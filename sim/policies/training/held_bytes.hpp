#pragma once

#include <cstdint>
#include <vector>

#include "base/units.hpp"

namespace spillcast {

/// The bytes held during each operation. A tensor may wait through most of a step, so runs of operations are
/// changed and searched a block at a time. Every run is [begin, end).
class HeldBytes {
 public:
  HeldBytes() = default;
  explicit HeldBytes(std::vector<Bytes> held);

  Bytes peak() const;
  void add(std::int32_t begin, std::int32_t end, Bytes bytes);
  /// The first operation that holds more than `level`, or `end`.
  std::int32_t first_above(std::int32_t begin, std::int32_t end, Bytes level) const;
  /// The one after the last that does, or `begin`.
  std::int32_t past_last_above(std::int32_t begin, std::int32_t end, Bytes level) const;

 private:
  struct Block {
    /// What all its operations hold beyond `own_`.
    Bytes shared = 0;
    Bytes most_own = 0;
  };

  void find_most(std::int32_t block);

  std::vector<Bytes> own_;
  std::vector<Block> blocks_;
};

}  // namespace spillcast
