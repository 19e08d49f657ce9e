#include "sim/policies/engines/llama_cpp/tensor_pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast::llama_cpp {
namespace {

/// A list of a hundred layers takes a few hundred steps on a tensor's name.
constexpr std::size_t most_steps = 50'000;
constexpr std::size_t least_steps = 1'000;
constexpr std::size_t shared_steps = 200'000;
constexpr std::uint32_t most_heap_kib = 1024;

Error bad_pattern(std::string_view source, int code, const char* fix) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return bad_input("-ot",
                   "the regular expression " + in_quotes(source) +
                       " fails: " + reinterpret_cast<const char*>(message.data()),
                   fix);
}

}  // namespace

struct TensorPattern::Compiled {
  std::shared_ptr<pcre2_code> code;
  std::shared_ptr<pcre2_match_data> match{pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  std::shared_ptr<pcre2_match_context> limits{pcre2_match_context_create(nullptr), pcre2_match_context_free};
};

TensorPattern::TensorPattern(std::string_view source, std::size_t patterns)
    : source_(source), compiled_(std::make_shared<Compiled>()) {
  if (!compiled_->match || !compiled_->limits) throw std::bad_alloc();
  // PCRE2 counts steps afresh for each starting place, so the search is written into the pattern.
  for (const std::string& text : {source_, "^.*?(?:" + source_ + ")"}) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    compiled_->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.c_str()), text.size(),
                                        PCRE2_NEVER_UTF | PCRE2_NEVER_UCP, &error, &offset, nullptr),
                          pcre2_code_free);
    if (!compiled_->code)
      throw bad_pattern(source, error, R"(Write it as in 'blk\.1[0-9]\.ffn_.*_exps=CPU'.)");
  }
  pcre2_set_match_limit(compiled_->limits.get(),
                        std::clamp<std::size_t>(shared_steps / patterns, least_steps, most_steps));
  pcre2_set_heap_limit(compiled_->limits.get(), most_heap_kib);
}

bool TensorPattern::matches(std::string_view name) const {
  const int outcome = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(name.data()),
                                  name.size(), 0, 0, compiled_->match.get(), compiled_->limits.get());
  if (outcome >= PCRE2_ERROR_NOMATCH) return outcome != PCRE2_ERROR_NOMATCH;
  throw bad_pattern(source_, outcome,
                    "Simplify it: a repeat within a repeat, as in (.*)*, is the usual cause.");
}

}  // namespace spillcast::llama_cpp
