#include "executor/text/vocabulary.hpp"

#include <algorithm>
#include <queue>

namespace spillcast {
namespace {

std::uint32_t hash_of(std::string_view spelling) {
  return std::hash<std::string_view>()(spelling);
}

}  // namespace

void Vocabulary::add_token(std::string_view spelling, std::int32_t id) {
  if (id >= std::ssize(extents_)) extents_.resize(id + 1);
  extents_[id] = {static_cast<std::uint32_t>(letters_.size()), static_cast<std::uint32_t>(spelling.size())};
  letters_ += spelling;
  by_hash_.push_back({hash_of(spelling), id});
}

void Vocabulary::index_tokens() {
  std::sort(by_hash_.begin(), by_hash_.end());
}

bool Vocabulary::add_merge(std::string_view left, std::string_view right) {
  const auto left_id = find(left);
  const auto right_id = find(right);
  const auto whole = find(std::string(left).append(right));
  if (!left_id || !right_id || !whole) return false;
  merges_.push_back({*left_id, *right_id, static_cast<std::int32_t>(merges_.size()), *whole});
  return true;
}

void Vocabulary::index_merges() {
  std::sort(merges_.begin(), merges_.end());
}

std::optional<std::int32_t> Vocabulary::find(std::string_view spelling) const {
  const std::uint32_t hash = hash_of(spelling);
  for (auto entry = std::lower_bound(by_hash_.begin(), by_hash_.end(), Hashed{hash, 0});
       entry != by_hash_.end() && entry->hash == hash; ++entry) {
    if (this->spelling(entry->id) == spelling) return entry->id;
  }
  return std::nullopt;
}

std::string_view Vocabulary::spelling(std::int32_t id) const {
  if (id < 0 || id >= std::ssize(extents_)) return {};
  return std::string_view(letters_).substr(extents_[id].start, extents_[id].length);
}

/// Of a merge that is listed twice, the later counts, as in the tokenizers library.
const Vocabulary::Merge* Vocabulary::find_merge(std::int32_t left, std::int32_t right) const {
  const auto after = std::lower_bound(merges_.begin(), merges_.end(), Merge{left, right + 1});
  if (after == merges_.begin()) return nullptr;
  const Merge& merge = after[-1];
  return merge.left == left && merge.right == right ? &merge : nullptr;
}

std::vector<std::int32_t> Vocabulary::merged(std::vector<std::int32_t> ids) const {
  constexpr std::int32_t absorbed = -1;
  const std::int64_t count = std::ssize(ids);
  std::vector<std::int64_t> before(count);
  std::vector<std::int64_t> after(count);
  for (std::int64_t place = 0; place < count; ++place) {
    before[place] = place - 1;
    after[place] = place + 1;
  }
  const auto merge_at = [&](std::int64_t place) {
    return place >= 0 && after[place] < count ? find_merge(ids[place], ids[after[place]]) : nullptr;
  };
  using RankAndPlace = std::pair<std::int32_t, std::int64_t>;
  std::priority_queue<RankAndPlace, std::vector<RankAndPlace>, std::greater<>> candidates;
  const auto consider = [&](std::int64_t place) {
    if (const Merge* merge = merge_at(place)) candidates.emplace(merge->rank, place);
  };

  for (std::int64_t place = 0; place < count; ++place) consider(place);
  while (!candidates.empty()) {
    const auto [rank, place] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(place);
    if (merge == nullptr || merge->rank != rank) continue;  // An earlier merge took one of its parts.
    ids[place] = merge->whole;
    ids[after[place]] = absorbed;
    after[place] = after[after[place]];
    if (after[place] < count) before[after[place]] = place;
    consider(before[place]);
    consider(place);
  }
  std::erase(ids, absorbed);
  return ids;
}

}  // namespace spillcast
