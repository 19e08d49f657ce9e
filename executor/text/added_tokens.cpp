#include "executor/text/added_tokens.hpp"

#include <algorithm>

#include "executor/text/settings.hpp"
#include "executor/text/unicode.hpp"
#include "executor/text/vocabulary.hpp"

namespace spillcast {

std::vector<AddedToken> read_added_tokens(const Field& file) {
  std::vector<AddedToken> tokens;
  const auto list = file.find("added_tokens");
  if (!list) return tokens;
  for (const Field& token : list->items()) {
    if (flag_of(token, "single_word")) throw cannot_tokenize(token.where(), "single_word is not supported");
    if (token.at("content").text().empty()) continue;
    tokens.push_back({.text = token.at("content").text(),
                      .id = static_cast<std::int32_t>(token.at("id").integer(0, Vocabulary::most_tokens - 1)),
                      .normalized = flag_of(token, "normalized"),
                      .takes_space_before = flag_of(token, "lstrip"),
                      .takes_space_after = flag_of(token, "rstrip")});
  }
  std::stable_sort(tokens.begin(), tokens.end(),
                   [](const AddedToken& a, const AddedToken& b) { return a.text.size() > b.text.size(); });
  return tokens;
}

void encode_added_tokens(const std::vector<AddedToken>& tokens, bool normalized, std::string_view text,
                         std::vector<std::int32_t>& ids,
                         const std::function<void(std::string_view)>& encode_gap) {
  for (std::size_t place = 0; place < text.size();) {
    const auto found = std::find_if(tokens.begin(), tokens.end(), [&](const AddedToken& token) {
      return token.normalized == normalized && token.text[0] == text[place] &&
             text.substr(place).starts_with(token.text);
    });
    if (found == tokens.end()) {
      ++place;
      continue;
    }
    std::string_view gap = text.substr(0, place);
    if (found->takes_space_before) gap = without_trailing_space(gap);
    if (!gap.empty()) encode_gap(gap);
    ids.push_back(found->id);
    text.remove_prefix(place + found->text.size());
    if (found->takes_space_after) text = without_leading_space(text);
    place = 0;
  }
  if (!text.empty()) encode_gap(text);
}

}  // namespace spillcast
