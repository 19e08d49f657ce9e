#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace spillcast {

/// A map from lists of texts, such as a process and a thread, to numbers.
class KeyNumbers {
 public:
  using Key = std::initializer_list<std::string_view>;
  static constexpr std::int32_t unset = -1;

  /// `unset` for a new key.
  std::int32_t& operator[](Key parts) {
    // Neighbouring events mostly share their key.
    if (latest_ != nullptr && is_latest(parts)) return *latest_;
    joined_.clear();
    for (const std::string_view part : parts) joined_.append(part).push_back('\0');
    latest_ = &numbers_.try_emplace(joined_, unset).first->second;
    return *latest_;
  }

  /// Numbers keys from 0, as they first appear.
  std::int32_t number(Key parts) {
    std::int32_t& entry = (*this)[parts];
    if (entry == unset) entry = static_cast<std::int32_t>(numbers_.size() - 1);
    return entry;
  }

 private:
  bool is_latest(Key parts) const {
    std::string_view rest = joined_;
    for (const std::string_view part : parts) {
      if (rest.size() <= part.size() || rest[part.size()] != '\0' || !rest.starts_with(part)) return false;
      rest.remove_prefix(part.size() + 1);
    }
    return rest.empty();
  }

  std::string joined_;
  std::int32_t* latest_ = nullptr;
  std::unordered_map<std::string, std::int32_t> numbers_;
};

}  // namespace spillcast
