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
  /// The path, fit for a message.
  const std::string& name() const { return name_; }

 private:
  std::size_t read_zipped_or_plain(char* out, std::size_t size);

  std::string name_;
  ReadProgress progress_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  /// Stands in for `file_` when that is UTF-16.
  std::string converted_;
  Bytes file_size_ = 0;
  Bytes delivered_ = 0;
};

}  // namespace spillcast
