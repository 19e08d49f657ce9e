#include "base/as_saved.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"

namespace spillcast {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// The length of the string or comment that `text` starts with, or else 1.
std::size_t token_length(std::string_view text) {
  std::size_t end = 1;
  if (text.starts_with("//")) end = text.find('\n');
  if (text.starts_with("/*")) end = std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with('"')) {
    while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    ++end;
  }
  return std::min(end, text.size());
}

}  // namespace

std::string fix_for_pasted(std::string_view text, std::string_view usual) {
  if (trim(text).empty()) return "It is empty: save it or fetch it again.";
  if (trim(text).starts_with("```"))
    return "It is in a Markdown code fence: delete the lines that start with ```.";
  for (const auto& [mark, name] : {std::pair{"\u00a0", "a no-break space"}, {"\u201c", "a curly quote"}}) {
    if (const std::size_t at = text.find(mark); at != none) {
      return fmt::format("Line {} has {}: retype it as a plain one.",
                         1 + std::ranges::count(text.substr(0, at), '\n'), name);
    }
  }
  return std::string(usual);
}

std::string strict_json(std::string_view text) {
  constexpr auto words = name_list("NaN", "Infinity", "-Infinity");
  std::string strict;
  std::size_t comma = none;
  while (!text.empty()) {
    const auto word =
        std::ranges::find_if(words, [&](std::string_view one) { return text.starts_with(one); });
    const std::string_view token = word != words.end() ? *word : text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (comma != none && (token == "]" || token == "}")) strict[comma] = ' ';
    if (!trim(token).empty() && !token.starts_with('/')) comma = token == "," ? strict.size() : none;
    const char* quote = word != words.end() ? "\"" : "";
    strict.append(quote).append(token).append(quote);
  }
  return strict;
}

Value with_lower_case_keys(const Value& value) {
  if (value.items().empty()) return value;
  Value lowered = value.keys().empty() ? Value::list() : Value::object();
  lowered.set_line(value.line());
  for (std::size_t index = 0; index < value.items().size(); ++index) {
    Value item = with_lower_case_keys(value.items()[index]);
    value.keys().empty() ? lowered.push(std::move(item))
                         : lowered.append(lower_case(value.keys()[index]), std::move(item));
  }
  return lowered;
}

}  // namespace spillcast
