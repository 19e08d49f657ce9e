#pragma once

#include <string>
#include <string_view>

namespace spillcast {

bool is_utf8(std::string_view text);
/// With the replacement character for each byte that is out of place.
std::string valid_utf8(std::string_view text);

}  // namespace spillcast
