#pragma once

#include <cstddef>
#include <string>

#include "base/files.hpp"

namespace spillcast {

/// A file that is read and written past the page cache, in whole blocks at aligned addresses.
/// Where the filesystem refuses that, it goes through the cache and drops each page after use.
class DirectFile {
 public:
  /// Read-only.
  static DirectFile open(const std::string& path);
  /// A file in `folder` that has no name, so that it is gone however the process ends.
  static DirectFile scratch(const std::string& folder, Bytes size);

  /// Reads whole blocks. Only the first `needed` bytes must exist: the last block may pass the file's end.
  void read(Bytes offset, std::byte* to, Bytes bytes, Bytes needed) const;
  void write(Bytes offset, const std::byte* from, Bytes bytes) const;

  bool is_direct() const { return direct_; }
  int descriptor() const { return file_.get(); }
  /// For messages.
  const std::string& name() const { return name_; }

 private:
  DirectFile(Descriptor file, std::string name);

  Descriptor file_;
  std::string name_;
  bool direct_ = false;
};

/// Some bytes of a file.
struct FilePiece {
  const DirectFile* file = nullptr;
  Bytes offset = 0;
  Bytes bytes = 0;
};

/// What to tell the user of a file that is not direct.
std::string page_cache_warning(const DirectFile& file);

/// Where scratch files go unless the user says: $TMPDIR, or else /var/tmp, which unlike /tmp is seldom RAM.
std::string default_scratch_folder();

}  // namespace spillcast
