#include "traces/byte_source.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/files.hpp"
#include "traces/limits.hpp"

namespace spillcast {
namespace {

bool starts_as_utf16(const Descriptor& file) {
  std::array<char, 2> bytes{};
  const std::string_view mark(bytes.data(), std::max<ssize_t>(0, ::pread(file.get(), bytes.data(), 2, 0)));
  return mark == "\xff\xfe" || mark == "\xfe\xff";
}

Error read_failure(const std::string& name) {
  return failure(name, "cannot read: " + system_message(errno), "Check the disk.");
}

}  // namespace

ByteSource::ByteSource(const std::string& path, ReadProgress progress)
    : name_(printable(path)), progress_(std::move(progress)), file_(nullptr, gzclose) {
  const Descriptor file = open_for_reading(path);
  if (starts_as_utf16(file)) {
    head_ = read_text_file(path, gib);
    file_size_ = std::ssize(head_);
    return;
  }
  struct stat status {};
  ::fstat(file.get(), &status);
  file_size_ = status.st_size;
  file_.reset(gzdopen(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0), "rb"));
  if (!file_) throw read_failure(name_);
  gzbuffer(file_.get(), 64 * kib);
  head_.resize(32);
  head_.resize(read_zipped_or_plain(head_.data(), head_.size()));
  if (S_ISREG(status.st_mode) && gzdirect(file_.get()) == 1) plain_path_ = path;
}

std::size_t ByteSource::read(char* out, std::size_t size) {
  std::size_t count = delivered_ < std::ssize(head_) ? head_.copy(out, size, delivered_) : 0;
  if (file_) count += read_zipped_or_plain(out + count, size - count);
  delivered_ += static_cast<Bytes>(count);
  const Bytes taken = file_ ? gzoffset(file_.get()) : delivered_;  // Negative for a pipe.
  if (taken > 0 && delivered_ > std::max(unchecked_expansion_bytes, max_trace_expansion * taken)) {
    throw past_trace_limit(name_, fmt::format("{} times expansion for a gzip file", max_trace_expansion));
  }
  report(file_size_ > 0 ? static_cast<double>(taken) / static_cast<double>(file_size_) : 0);
  return count;
}

void ByteSource::report(double share) const {
  if (progress_ && !progress_(std::clamp(share, 0.0, 1.0))) {
    throw Error(ErrorKind::cancelled, name_, "reading was cancelled", "");
  }
}

std::size_t ByteSource::read_zipped_or_plain(char* out, std::size_t size) {
  const int count = gzread(file_.get(), out, static_cast<unsigned>(size));
  if (count >= 0) return count;
  int code = Z_OK;
  gzerror(file_.get(), &code);
  if (code == Z_ERRNO) throw read_failure(name_);
  throw bad_input(name_, "the gzip data are damaged", "Copy the file again.");
}

}  // namespace spillcast
