#include "traces/utf8.hpp"

#include <simdjson.h>

#include <algorithm>
#include <bit>

namespace spillcast {

bool is_utf8(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

std::string valid_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::string_view letter =
        text.substr(0, std::max(1, std::countl_one(static_cast<unsigned char>(text[0]))));
    const bool valid = static_cast<unsigned char>(text[0]) < 0x80 || is_utf8(letter);
    out += valid ? letter : "\xef\xbf\xbd";
    text.remove_prefix(valid ? letter.size() : 1);
  }
  return out;
}

}  // namespace spillcast
