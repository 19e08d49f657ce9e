#pragma once

#include <cstring>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"
#include "sim/model/checkpoint.hpp"

namespace spillcast {

inline constexpr std::int64_t max_stored_tensors = 1'000'000;
inline constexpr std::int64_t max_shards = 10'000;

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

/// Adds one file and its tensors.
void append_file(Checkpoint& checkpoint, const std::string& path, std::vector<StoredTensor> tensors);

/// All the files that `path` is one of, if it is named like "model-00002-of-00003.gguf"; otherwise `path`.
std::vector<std::string> shards_of(const std::string& path);
/// The part of such a name before its numbers, or of any other before its extension.
std::string without_shard_number(const std::string& path);
/// Throws bad input that names the first one missing.
void require_shards(const std::vector<std::string>& paths);

}  // namespace spillcast
