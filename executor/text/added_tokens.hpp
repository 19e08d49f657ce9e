#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.hpp"

namespace spillcast {

/// A token that is found whole in the text before that is cut into words, such as <|im_start|>.
struct AddedToken {
  std::string text;
  std::int32_t id = 0;
  /// Looked for in the normalized text, after those that are not.
  bool normalized = false;
  bool takes_space_before = false;
  bool takes_space_after = false;
};

/// Takes the file's root. The longest come first.
std::vector<AddedToken> read_added_tokens(const Field& file);

/// Appends to `ids` the tokens whose `normalized` is as given, and calls `encode_gap` on the text between.
void encode_added_tokens(const std::vector<AddedToken>& tokens, bool normalized, std::string_view text,
                         std::vector<std::int32_t>& ids,
                         const std::function<void(std::string_view)>& encode_gap);

}  // namespace spillcast
