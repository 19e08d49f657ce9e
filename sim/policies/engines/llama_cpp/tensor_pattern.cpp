#include "sim/policies/engines/llama_cpp/tensor_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast::llama_cpp {
namespace {

/// A plain pattern takes a step for each letter of a name, and a list of a hundred layers a few hundred.
constexpr std::uint32_t first_steps = 64;
constexpr std::uint32_t most_steps = 65'536;
/// For all patterns on all names: 512 plain ones on a thousand tensors take two thirds of it.
constexpr std::int64_t shared_steps = 50'000'000;
constexpr std::uint32_t most_heap_kib = 1024;

Error bad_pattern(std::string_view source, int code, const char* fix) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return bad_input("-ot",
                   "the regular expression " + in_quotes(source) +
                       " fails: " + reinterpret_cast<const char*>(message.data()),
                   fix);
}

Error too_slow(std::string_view source, int code) {
  return bad_pattern(source, code,
                     "Simplify it: repeats that overlap, as in (.*)* or .*.*, are the usual cause.");
}

/// A search starts anywhere already, so a leading ".*" only multiplies the work.
std::string without_leading_repeats(std::string_view source) {
  while (source.starts_with(".*") && source.find_first_of("?+{", 2) != 2) source.remove_prefix(2);
  return std::string(source);
}

/// The search for remedies starts the engine many times with the same patterns and names.
struct Memo {
  struct Outcome {
    std::vector<bool> matches;
    std::int64_t steps = 0;
  };
  static constexpr std::size_t most_outcomes = 4096;

  std::vector<std::string> names;
  std::map<std::string, Outcome> outcomes;
};

}  // namespace

struct TensorPattern::Compiled {
  std::shared_ptr<pcre2_code> code;
  std::shared_ptr<pcre2_match_data> match{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  std::shared_ptr<pcre2_match_context> limits{pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

TensorPattern::TensorPattern(std::string_view source)
    : source_(source), compiled_(std::make_shared<Compiled>()) {
  if (!compiled_->match || !compiled_->limits) throw std::bad_alloc();
  // PCRE2 counts steps afresh for each starting place, so the search is written into the pattern.
  for (const std::string& text : {source_, "^.*?(?:" + without_leading_repeats(source) + ")"}) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    compiled_->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.c_str()), text.size(),
                                        PCRE2_NEVER_UTF | PCRE2_NEVER_UCP, &error, &offset, nullptr),
                          pcre2_code_free);
    if (!compiled_->code)
      throw bad_pattern(source, error, R"(Write it as in 'blk\.1[0-9]\.ffn_.*_exps=CPU'.)");
  }
  pcre2_set_heap_limit(compiled_->limits.get(), most_heap_kib);
}

// PCRE2 does not tell the steps that it took, so the limit doubles until it is enough, and each is charged.
bool TensorPattern::search(std::string_view name, std::int64_t& steps) const {
  int outcome = PCRE2_ERROR_MATCHLIMIT;
  for (std::uint32_t limit = first_steps; outcome == PCRE2_ERROR_MATCHLIMIT; limit *= 2) {
    steps += limit;
    if (limit > most_steps || steps > shared_steps) break;
    pcre2_set_match_limit(compiled_->limits.get(), limit);
    outcome = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(name.data()), name.size(), 0, 0,
                          compiled_->match.get(), compiled_->limits.get());
  }
  if (outcome < PCRE2_ERROR_NOMATCH) throw too_slow(source_, outcome);
  return outcome != PCRE2_ERROR_NOMATCH;
}

std::vector<bool> TensorPattern::matches(const std::vector<std::string>& names, std::int64_t& steps) const {
  thread_local Memo memo;
  if (memo.names != names || memo.outcomes.size() > Memo::most_outcomes) memo = {names, {}};
  if (const auto known = memo.outcomes.find(source_); known != memo.outcomes.end()) {
    steps += known->second.steps;
    if (steps > shared_steps) throw too_slow(source_, PCRE2_ERROR_MATCHLIMIT);
    return known->second.matches;
  }
  const std::int64_t before = steps;
  std::vector<bool> found;
  found.reserve(names.size());
  for (const std::string& name : names) found.push_back(!name.empty() && search(name, steps));
  memo.outcomes[source_] = {found, steps - before};
  return found;
}

}  // namespace spillcast::llama_cpp
