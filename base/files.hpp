#pragma once

#include <string>
#include <string_view>

#include "base/units.hpp"

namespace spillcast {

/// An open file descriptor, closed by its one owner.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.number_) { other.number_ = -1; }
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

/// The system's words for an `errno` value.
std::string system_message(int error_number);

/// Throws bad input if `path` is missing, unreadable or a folder.
Descriptor open_for_reading(const std::string& path);

/// The whole of a file or pipe. Throws bad input as soon as it passes `limit`.
std::string read_file(const std::string& path, Bytes limit);

/// As `read_file`, as UTF-8 with "\n" line ends: a byte-order mark, UTF-16 and CRLF are converted.
std::string read_text_file(const std::string& path, Bytes limit);

/// Writes beside `path` and renames on `commit`, so that `path` is always either the old file or the whole
/// new one. A device or a pipe, such as /dev/stdout, is written directly.
class AtomicFile {
 public:
  /// Throws bad input if nothing can be created there.
  explicit AtomicFile(const std::string& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  /// Buffered, so small pieces are cheap.
  void write(std::string_view bytes);
  void commit();

 private:
  void flush();

  std::string path_;
  std::string temporary_path_;
  std::string pending_;
  Descriptor file_;
};

void write_file(const std::string& path, std::string_view bytes);

}  // namespace spillcast
