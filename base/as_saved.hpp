#pragma once

#include <string>
#include <string_view>

#include "base/value.hpp"

namespace spillcast {

// What people and their tools do to JSON and TOML.

/// Text pasted from a web page or a chat fails to parse for reasons that are hard to see. This is the fix for
/// the first that `text` has, or else `usual`.
std::string fix_for_pasted(std::string_view text, std::string_view usual);

/// Without the commas that end a list or an object, and with quotes round the NaN and Infinity that Python
/// writes. Lines keep their numbers.
std::string strict_json(std::string_view text);

/// For a format whose keys are all in lower case.
Value with_lower_case_keys(const Value& value);

}  // namespace spillcast
