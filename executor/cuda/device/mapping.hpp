#pragma once

#include <vector>

#include "executor/storage/direct_file.hpp"

namespace spillcast::cuda {

/// Pages that the system brings in when they are first touched.
class Mapping {
 public:
  /// Zeroed memory.
  explicit Mapping(Bytes bytes);
  /// Read-only. The piece starts at a page.
  explicit Mapping(const FilePiece& piece);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }
  /// Whole pages.
  Bytes size() const { return size_; }

 private:
  Bytes size_;
  std::byte* data_;
};

/// The fewest runs of pages that hold the pieces, in order of file and offset.
std::vector<FilePiece> covering_pages(std::vector<FilePiece> pieces);

}  // namespace spillcast::cuda
