#include "sim/policies/training/held_bytes.hpp"

#include <algorithm>

namespace spillcast {
namespace {

constexpr std::int32_t block_size = 128;

}  // namespace

HeldBytes::HeldBytes(std::vector<Bytes> held) : own_(std::move(held)) {
  blocks_.resize(ceil_div(std::ssize(own_), block_size));
  own_.resize(blocks_.size() * block_size);
  for (std::int32_t block = 0; block < std::ssize(blocks_); ++block) find_most(block);
}

void HeldBytes::find_most(std::int32_t block) {
  const auto first = own_.begin() + std::ptrdiff_t{block} * block_size;
  blocks_[block].most_own = *std::max_element(first, first + block_size);
}

Bytes HeldBytes::peak() const {
  Bytes most = 0;
  for (const Block& block : blocks_) most = std::max(most, block.shared + block.most_own);
  return most;
}

void HeldBytes::add(std::int32_t begin, std::int32_t end, Bytes bytes) {
  while (begin < end) {
    const std::int32_t block = begin / block_size;
    const std::int32_t stop = std::min(end, (block + 1) * block_size);
    if (stop - begin == block_size) {
      blocks_[block].shared += bytes;
    } else {
      for (std::int32_t index = begin; index < stop; ++index) own_[index] += bytes;
      find_most(block);
    }
    begin = stop;
  }
}

std::int32_t HeldBytes::first_above(std::int32_t begin, std::int32_t end, Bytes level) const {
  while (begin < end) {
    const Block& block = blocks_[begin / block_size];
    if (block.shared + own_[begin] > level) return begin;
    begin += block.shared + block.most_own > level ? 1 : block_size - begin % block_size;
  }
  return end;
}

std::int32_t HeldBytes::past_last_above(std::int32_t begin, std::int32_t end, Bytes level) const {
  while (begin < end) {
    const Block& block = blocks_[(end - 1) / block_size];
    if (block.shared + own_[end - 1] > level) return end;
    end -= block.shared + block.most_own > level ? 1 : (end - 1) % block_size + 1;
  }
  return begin;
}

}  // namespace spillcast
