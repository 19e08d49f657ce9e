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
    joined_.clear();
    for (const std::string_view part : parts) joined_.append(part).push_back('\0');
    return numbers_.try_emplace(joined_, unset).first->second;
  }

  /// Numbers keys from 0, as they first appear.
  std::int32_t number(Key parts) {
    std::int32_t& entry = (*this)[parts];
    if (entry == unset) entry = static_cast<std::int32_t>(numbers_.size() - 1);
    return entry;
  }

 private:
  std::string joined_;
  std::unordered_map<std::string, std::int32_t> numbers_;
};

}  // namespace spillcast
