#include "sim/model/files/shards.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/digits.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

constexpr std::string_view shard_pattern = "-#####-of-#####";

/// Where the shard numbers of a name start, or npos.
std::size_t shard_number_place(const std::string& path) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string::npos || dot < shard_pattern.size()) return std::string::npos;
  const std::size_t place = dot - shard_pattern.size();
  const auto fits = [](char wanted, char letter) {
    return wanted == '#' ? is_digit(letter) : letter == wanted;
  };
  return std::equal(shard_pattern.begin(), shard_pattern.end(), path.begin() + place, fits)
             ? place
             : std::string::npos;
}

}  // namespace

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
