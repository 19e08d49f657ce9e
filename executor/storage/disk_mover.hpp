#pragma once

#include <span>

#include "executor/status.hpp"
#include "executor/storage/direct_file.hpp"
#include "executor/storage/pages.hpp"
#include "kernels/cpu/thread_pool.hpp"

namespace spillcast {

/// Moves bytes between files and RAM. Direct I/O takes only whole blocks, so what does not line up with
/// them passes through a small buffer. One thread may use it at a time.
class DiskMover {
 public:
  /// Requests in flight on the buffered path, so that one is read while another is copied out.
  static constexpr int depth = 2;

  explicit DiskMover(const Status& status) : status_(status) {}

  /// The pieces, one after another, and not a byte more.
  void read(std::span<const FilePiece> pieces, std::byte* to);
  /// With no copy. `to` must lie as far into a block as the piece does, and the blocks that it touches are
  /// overwritten whole.
  void read_blocks(const FilePiece& piece, std::byte* to) const;
  void write(const FilePiece& piece, const std::byte* from) const;

 private:
  static constexpr Bytes chunk_bytes = mib;
  static constexpr Bytes buffer_bytes = chunk_bytes + 2 * 4 * kib;

  const Status& status_;
  Pages buffers_{depth * buffer_bytes};
  kernels::cpu::ThreadPool threads_{depth};
};

}  // namespace spillcast
