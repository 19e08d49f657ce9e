#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

/// The tokens and merges of byte-pair encoding. A few flat arrays hold them, since a map's nodes would take
/// several times the memory, and the tokenizer's memory counts against a run's.
class Vocabulary {
 public:
  /// Four times the largest in use.
  static constexpr std::int32_t most_tokens = 1 << 20;

  /// In order: add every token, call `index_tokens`, add every merge, best first, and call `index_merges`.
  void add_token(std::string_view spelling, std::int32_t id);
  void index_tokens();
  /// False if either part, or the whole, is no token.
  bool add_merge(std::string_view left, std::string_view right);
  void index_merges();

  std::optional<std::int32_t> find(std::string_view spelling) const;
  /// Empty if there is no such token.
  std::string_view spelling(std::int32_t id) const;
  /// Joins neighbours, best merge first and leftmost first, until no merge applies.
  std::vector<std::int32_t> merged(std::vector<std::int32_t> ids) const;

 private:
  struct Extent {
    std::uint32_t start = 0;
    std::uint32_t length = 0;
  };
  struct Merge {
    std::int32_t left = 0;
    std::int32_t right = 0;
    std::int32_t rank = 0;
    std::int32_t whole = 0;

    auto operator<=>(const Merge&) const = default;
  };
  struct Hashed {
    std::uint32_t hash = 0;
    std::int32_t id = 0;

    auto operator<=>(const Hashed&) const = default;
  };

  const Merge* find_merge(std::int32_t left, std::int32_t right) const;

  std::string letters_;
  /// By id.
  std::vector<Extent> extents_;
  /// Both sorted.
  std::vector<Hashed> by_hash_;
  std::vector<Merge> merges_;
};

}  // namespace spillcast
