#pragma once

#include <cstring>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

/// Reads the start of a file in order. It throws bad input rather than pass the file's end or `limit`, so
/// that no count in a header can make it allocate or wait for long.
class HeaderReader {
 public:
  HeaderReader(const std::string& path, Bytes limit);

  Bytes position() const { return position_; }
  Bytes file_size() const { return file_size_; }

  /// Valid until the next read.
  std::string_view bytes(std::uint64_t count);
  void skip(std::uint64_t count);
  /// Little-endian, as both formats and all supported machines are.
  template <class Number>
  Number number() {
    Number value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }

  Error damaged(const std::string& cause) const;

  /// Throws bad input unless a tensor of this shape has at most `max_parameters` values.
  void check_shape(const StoredTensor& tensor) const;
  /// Throws bad input unless all of them lie inside the file and apart.
  void check_places(const std::vector<StoredTensor>& tensors) const;

 private:
  std::string path_;
  Descriptor file_;
  Bytes limit_;
  Bytes file_size_ = 0;
  Bytes position_ = 0;
  Bytes buffer_start_ = 0;
  std::string buffer_;
};

}  // namespace spillcast
