#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace spillcast {

/// The number of bytes before the first that is not valid UTF-8.
std::size_t valid_utf8_length(std::string_view text);

// These take valid UTF-8.

/// Unicode's normalization form C.
std::string composed(std::string_view text);
std::string_view without_leading_space(std::string_view text);
std::string_view without_trailing_space(std::string_view text);

/// Byte-level vocabularies spell each of the 256 bytes as a printable character.
std::string spelled_byte(unsigned char byte);
/// The bytes that `token` spells, or `token` itself if it has a character that spells none.
std::string unspelled(std::string_view token);

}  // namespace spillcast
