#include "sim/model/files/header_reader.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sim/model/architecture.hpp"

namespace spillcast {
namespace {

constexpr Bytes read_ahead = 32 * kib;
constexpr std::string_view shard_pattern = "-#####-of-#####";

/// Where the shard numbers of a name start, or npos.
std::size_t shard_number_place(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string::npos || dot < shard_pattern.size()) return std::string::npos;
  const std::size_t place = dot - shard_pattern.size();
  const auto fits = [](char wanted, char letter) {
    return wanted == '#' ? letter >= '0' && letter <= '9' : letter == wanted;
  };
  return std::equal(shard_pattern.begin(), shard_pattern.end(), path.begin() + place, fits)
             ? place
             : std::string::npos;
}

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

void append_file(Checkpoint& checkpoint, const std::string& path, std::vector<StoredTensor> tensors) {
  if (std::ssize(checkpoint.tensors) + std::ssize(tensors) > max_stored_tensors) {
    throw bad_input(printable(path), "the model passes the limit of a million tensors",
                    "Check that it is one model.");
  }
  for (StoredTensor& tensor : tensors) {
    tensor.file = static_cast<std::int32_t>(checkpoint.files.size());
    checkpoint.tensors.push_back(std::move(tensor));
  }
  checkpoint.files.push_back(path);
}

std::vector<std::string> shards_of(const std::string& path) {
  const std::size_t place = shard_number_place(path);
  if (place == std::string::npos) return {path};
  const std::int64_t count = std::stoi(path.substr(place + shard_pattern.rfind('-') + 1, 5));
  if (count < 1 || count > max_shards) return {path};
  std::vector<std::string> paths;
  for (int number = 1; number <= count; ++number) {
    paths.push_back(std::string(path).replace(place + 1, 5, fmt::format("{:05}", number)));
  }
  return paths;
}

std::string without_shard_number(const std::string& path) {
  return path.substr(0, std::min(shard_number_place(path), path.rfind('.')));
}

void require_shards(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (::access(path.c_str(), F_OK) == 0) continue;
    throw bad_input(printable(path),
                    fmt::format("this part of the model is missing, one of {}", paths.size()),
                    "Download it into the same folder as the others.");
  }
}

}  // namespace spillcast
