#include "executor/text/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cstdint>

#include "executor/text/refusal.hpp"

namespace spillcast {
namespace {

/// Real patterns take a few steps per character of a match. These stop one that backtracks without end.
constexpr std::uint32_t most_steps_per_match = 5'000'000;
constexpr std::uint32_t most_heap_kib = 8192;

std::string message_of(int error) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// The files are written for Oniguruma, whose \s is Unicode's White_Space. PCRE2's also takes U+180E.
std::string with_unicode_spaces(std::string_view source) {
  std::string result;
  bool escaped = false;
  for (const char letter : source) {
    if (escaped && (letter == 's' || letter == 'S')) {
      result += letter == 's' ? "p{White_Space}" : "P{White_Space}";
    } else {
      result += letter;
    }
    escaped = !escaped && letter == '\\';
  }
  return result;
}

}  // namespace

Pattern::Pattern(std::string_view source, Syntax syntax, std::string where) : where_(std::move(where)) {
  const bool literal = syntax == Syntax::literal;
  const std::string text = literal ? std::string(source) : with_unicode_spaces(source);
  const std::uint32_t options =
      literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C;
  int error = 0;
  PCRE2_SIZE offset = 0;
  code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.c_str()), text.size(), PCRE2_UTF | options,
                            &error, &offset, nullptr),
              pcre2_code_free);
  if (!code_) throw cannot_tokenize(where_, "the pattern cannot be read: " + message_of(error));
}

std::vector<std::string_view> Pattern::find_all(std::string_view text) const {
  const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                    pcre2_match_context_free);
  if (!match || !limits) throw std::bad_alloc();
  pcre2_set_match_limit(limits.get(), most_steps_per_match);
  pcre2_set_heap_limit(limits.get(), most_heap_kib);

  std::vector<std::string_view> found;
  for (std::size_t start = 0; start < text.size();) {
    const int outcome = pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                    start, PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK, match.get(), limits.get());
    if (outcome == PCRE2_ERROR_NOMATCH) break;
    if (outcome < 0) throw cannot_tokenize(where_, "the pattern failed on this text: " + message_of(outcome));
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    found.push_back(text.substr(ends[0], ends[1] - ends[0]));
    start = ends[1];
  }
  return found;
}

}  // namespace spillcast
