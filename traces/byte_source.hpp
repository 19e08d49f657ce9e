#pragma once

#include <memory>
#include <string>

#include "base/units.hpp"
#include "traces/trace_file.hpp"

struct gzFile_s;

namespace spillcast {

/// The bytes of a file or pipe, unzipped if need be, with progress and cancel.
class ByteSource {
 public:
  ByteSource(const std::string& path, ReadProgress progress);

  /// Returns 0 at the end, which for a cut gzip file is where its data stop.
  std::size_t read(char* out, std::size_t size);
  /// Before the first `read`. `mark` is at most 32 bytes long.
  bool starts_with(std::string_view mark) const { return head_.starts_with(mark); }
  /// Empty unless the bytes lie as they are in a regular file.
  const std::string& plain_path() const { return plain_path_; }
  /// For a reader that goes through the file by other means. Throws if that was cancelled.
  void report(double share) const;
  /// The path, fit for a message.
  const std::string& name() const { return name_; }

 private:
  std::size_t read_zipped_or_plain(char* out, std::size_t size);

  std::string name_;
  std::string plain_path_;
  ReadProgress progress_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  /// The bytes that were read ahead: a few, or all of a UTF-16 file, which has no `file_`.
  std::string head_;
  Bytes file_size_ = 0;
  Bytes delivered_ = 0;
};

}  // namespace spillcast
