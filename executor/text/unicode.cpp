#include "executor/text/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"

namespace spillcast {
namespace {

struct Character {
  std::int32_t code = 0;
  /// Not positive at the end of the text, or where it is invalid.
  std::ptrdiff_t bytes = 0;
};

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

Character first_character(std::string_view text) {
  Character first;
  first.bytes = utf8proc_iterate(bytes_of(text), std::ssize(text), &first.code);
  return first;
}

/// Unicode's White_Space property.
bool is_space(std::int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return (code >= '\t' && code <= '\r') || code == 0x85 || category == UTF8PROC_CATEGORY_ZS ||
         category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

/// A byte that is visible in Latin-1 spells itself. The others take the codes from 256 on, in order.
constexpr std::array<std::int32_t, 256> spellings = [] {
  std::array<std::int32_t, 256> codes{};
  std::int32_t spare = 256;
  for (std::int32_t byte = 0; byte < 256; ++byte) {
    const bool visible = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
    codes[byte] = visible ? byte : spare++;
  }
  return codes;
}();

}  // namespace

std::size_t valid_utf8_length(std::string_view text) {
  std::size_t length = 0;
  for (Character next; (next = first_character(text.substr(length))).bytes > 0;) length += next.bytes;
  return length;
}

std::string composed(std::string_view text) {
  std::uint8_t* result = nullptr;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  const std::ptrdiff_t length = utf8proc_map(bytes_of(text), std::ssize(text), &result, options);
  const std::unique_ptr<std::uint8_t, void (*)(void*)> owner(result, std::free);
  if (length < 0) throw failure("the text", utf8proc_errmsg(length), "");
  return {result, result + length};
}

std::string_view without_leading_space(std::string_view text) {
  for (Character next; (next = first_character(text)).bytes > 0 && is_space(next.code);) {
    text.remove_prefix(next.bytes);
  }
  return text;
}

std::string_view without_trailing_space(std::string_view text) {
  std::size_t kept = 0;
  std::size_t read = 0;
  for (Character next; (next = first_character(text.substr(read))).bytes > 0;) {
    read += next.bytes;
    if (!is_space(next.code)) kept = read;
  }
  return text.substr(0, kept);
}

std::string spelled_byte(unsigned char byte) {
  std::array<std::uint8_t, 4> encoded{};
  return {encoded.data(), encoded.data() + utf8proc_encode_char(spellings[byte], encoded.data())};
}

std::string unspelled(std::string_view token) {
  std::string bytes;
  std::string_view rest = token;
  for (Character next; (next = first_character(rest)).bytes > 0; rest.remove_prefix(next.bytes)) {
    const auto found = std::find(spellings.begin(), spellings.end(), next.code);
    if (found == spellings.end()) return std::string(token);
    bytes += static_cast<char>(found - spellings.begin());
  }
  return bytes;
}

}  // namespace spillcast
