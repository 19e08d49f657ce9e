#include "sim/model/files/header_reader.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sim/model/architecture.hpp"

namespace spillcast {
namespace {

constexpr Bytes read_ahead = 32 * kib;

}  // namespace

HeaderReader::HeaderReader(const std::string& path, Bytes limit)
    : path_(path), file_(open_for_reading(path)), limit_(limit) {
  struct stat status {};
  if (::fstat(file_.get(), &status) != 0) throw failure(printable(path), system_message(errno), "");
  file_size_ = status.st_size;
}

void HeaderReader::skip(std::uint64_t count) {
  if (count > static_cast<std::uint64_t>(file_size_ - position_)) {
    throw damaged(fmt::format("at byte {} its header needs {} more, but the file has only {} bytes",
                              position_, count, file_size_));
  }
  position_ += static_cast<Bytes>(count);
  if (position_ > limit_) throw damaged("its header is larger than the limit of " + format_size(limit_));
}

std::string_view HeaderReader::bytes(std::uint64_t count) {
  const Bytes start = position_;
  skip(count);
  if (position_ > buffer_start_ + std::ssize(buffer_)) {
    buffer_start_ = start;
    buffer_.resize(std::min(std::max(position_ - start, read_ahead), file_size_ - start));
    for (std::size_t filled = 0; filled < buffer_.size();) {
      const ssize_t got = ::pread(file_.get(), &buffer_[filled], buffer_.size() - filled, start + filled);
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) throw failure(printable(path_), "cannot read it: " + system_message(errno), "");
      if (got == 0) throw damaged("it shrank while it was read");
      filled += got;
    }
  }
  return std::string_view(buffer_).substr(start - buffer_start_, count);
}

Error HeaderReader::damaged(const std::string& cause) const {
  return bad_input(printable(path_), cause,
                   "The file is cut short or damaged. Download or convert it again.");
}

void HeaderReader::check_shape(const StoredTensor& tensor) const {
  std::int64_t values = 1;
  for (const std::int64_t length : tensor.shape) {
    if (length < 0 || length > max_parameters / values) {
      throw damaged("the tensor " + in_quotes(tensor.name) + " claims more than 10^14 values");
    }
    values *= std::max<std::int64_t>(length, 1);
  }
}

void HeaderReader::check_places(const std::vector<StoredTensor>& tensors) const {
  std::vector<const StoredTensor*> in_order;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.bytes > 0) in_order.push_back(&tensor);
  }
  std::sort(in_order.begin(), in_order.end(),
            [](const auto* a, const auto* b) { return a->offset < b->offset; });
  Bytes end = 0;
  for (const StoredTensor* tensor : in_order) {
    if (tensor->offset < end) throw damaged("the tensor " + in_quotes(tensor->name) + " overlaps another");
    end = tensor->offset + tensor->bytes;
    if (end > file_size_) {
      throw damaged(fmt::format("the tensor {} ends at byte {}, but the file has only {} bytes",
                                in_quotes(tensor->name), end, file_size_));
    }
  }
}

}  // namespace spillcast
