#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

// The rest is not installed.

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> pieces, std::string_view separator);

/// A user's text made safe for a terminal: control characters are spelled out.
std::string printable(std::string_view text);
/// A user's text for a message: printable, shortened and in single quotes.
std::string in_quotes(std::string_view text);
/// `word` as one argument of a POSIX shell command.
std::string shell_quoted(std::string_view word);

/// "Did you mean a, b or c?", naming the entries of `known` that are nearest to `typed`.
std::string suggest_names(std::string_view typed, std::span<const std::string> known);

}  // namespace spillcast
