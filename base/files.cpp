#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

constexpr std::size_t chunk_bytes = 64 * kib;

/// Null for UTF-8. Without a byte-order mark, UTF-16 shows itself by a zero beside the first letter.
const char* utf16_encoding(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

std::string to_utf8(std::string bytes, const char* encoding, const std::string& path) {
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter != reinterpret_cast<iconv_t>(-1)) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left != 0) {
    throw bad_input(fmt::format("{}, byte {}", printable(path), bytes.size() - in_left),
                    "this is neither UTF-8 nor whole UTF-16 text", "Save the file as UTF-8.");
  }
  text.resize(text.size() - out_left);
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

Error write_failure(const std::string& path) {
  return failure(printable(path), "cannot write: " + system_message(errno),
                 "Free some space or choose another place. Any earlier file there is untouched.");
}

}  // namespace

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

std::string system_message(int error_number) {
  return std::generic_category().message(error_number);
}

Descriptor open_for_reading(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (file.get() < 0 || ::fstat(file.get(), &status) != 0) {
    throw bad_input(printable(path), "cannot open: " + system_message(errno), "Check the path.");
  }
  if (S_ISDIR(status.st_mode)) throw bad_input(printable(path), "this is a folder", "Name a file.");
  return file;
}

std::string read_file(const std::string& path, Bytes limit) {
  const Descriptor file = open_for_reading(path);
  const auto check_size = [&](Bytes size) {
    if (size <= limit) return;
    throw bad_input(printable(path), fmt::format("larger than the limit of {}", format_size(limit)),
                    "Check that this is the file you meant.");
  };
  struct stat status {};
  ::fstat(file.get(), &status);
  check_size(status.st_size);
  std::string bytes;
  bytes.reserve(status.st_size + chunk_bytes);
  while (true) {
    const std::size_t held = bytes.size();
    bytes.resize(held + chunk_bytes);
    const ssize_t count = ::read(file.get(), bytes.data() + held, chunk_bytes);
    if (count < 0 && errno != EINTR) {
      throw failure(printable(path), "cannot read: " + system_message(errno), "Check the disk.");
    }
    bytes.resize(held + std::max<ssize_t>(count, 0));
    if (count == 0) return bytes;
    check_size(std::ssize(bytes));
  }
}

std::string read_text_file(const std::string& path, Bytes limit) {
  std::string text = read_file(path, limit);
  if (const char* encoding = utf16_encoding(text)) text = to_utf8(std::move(text), encoding, path);
  std::string_view unmarked = text;
  while (unmarked.starts_with("\xef\xbb\xbf")) unmarked.remove_prefix(3);
  text.erase(0, text.size() - unmarked.size());
  unify_line_ends(text);
  return text;
}

AtomicFile::AtomicFile(const std::string& path) : path_(path) {
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) {
    file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (!path.empty()) {
    if (exists) path_ = std::filesystem::canonical(path);  // replace a link's target, not the link
    static std::atomic<int> serial;
    temporary_path_ = fmt::format("{}.{}-{}.part", path_, ::getpid(), serial++);
    const mode_t mode = exists ? status.st_mode & 0777 : 0666;
    file_ = Descriptor(::open(temporary_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  if (file_.get() < 0) {
    throw bad_input(printable(path), "cannot create: " + system_message(errno),
                    "Name a file in a folder that exists and that you may write to.");
  }
}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= chunk_bytes) flush();
}

void AtomicFile::flush() {
  for (std::string_view rest = pending_; !rest.empty();) {
    const ssize_t count = ::write(file_.get(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) throw write_failure(path_);
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  pending_.clear();
}

void AtomicFile::commit() {
  flush();
  if (temporary_path_.empty()) return;
  if (::fsync(file_.get()) != 0 || ::rename(temporary_path_.c_str(), path_.c_str()) != 0) {
    throw write_failure(path_);
  }
  temporary_path_.clear();
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace spillcast
