#include "executor/text/word_splitter.hpp"

#include "executor/text/settings.hpp"

namespace spillcast {
namespace {

/// The word pattern of GPT-2 (Radford and others, 2019), which `ByteLevel` implies.
constexpr std::string_view gpt2_words =
    R"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)";

}  // namespace

WordSplitter::WordSplitter(const Field& file) {
  const std::vector<Field> steps = steps_of(file.find("pre_tokenizer"), "pretokenizers");
  for (const Field& step : steps) {
    steps_.push_back(read_step(step));
    if (step.at("type").text() != "ByteLevel") continue;
    if (steps_.size() == steps.size()) return;
    throw unsupported(steps[steps_.size()].at("type"));
  }
  throw cannot_tokenize(file.where(),
                        "this tokenizer is not byte-level BPE, the only kind that spillcast reads");
}

WordSplitter::Step WordSplitter::read_step(const Field& step) {
  const auto regex = [&](std::string_view source) {
    return Pattern(source, Pattern::Syntax::regex, step.where());
  };
  const std::string& type = step.at("type").text();
  if (type == "Digits") return {regex(flag_of(step, "individual_digits") ? R"(\p{N})" : R"(\p{N}+)")};
  if (type == "ByteLevel") {
    return {.pattern = flag_of(step, "use_regex", true) ? std::optional(regex(gpt2_words)) : std::nullopt,
            .adds_leading_space = flag_of(step, "add_prefix_space")};
  }
  if (type != "Split") throw unsupported(step.at("type"));

  const Field behavior = step.at("behavior");
  const bool keeps_gaps = behavior.text() == "Isolated";
  if (!keeps_gaps && !(behavior.text() == "Removed" && flag_of(step, "invert"))) throw unsupported(behavior);
  if (const auto literal = step.at("pattern").find("String")) {
    return {Pattern(literal->text(), Pattern::Syntax::literal, step.where()), keeps_gaps};
  }
  return {regex(step.at("pattern").at("Regex").text()), keeps_gaps};
}

void WordSplitter::apply(const Step& step, std::string word, std::vector<std::string>& pieces) {
  if (step.adds_leading_space && !word.starts_with(' ')) word.insert(0, " ");
  std::string_view rest = word;
  const auto take_gap = [&](std::size_t length) {
    if (step.keeps_gaps && length > 0) pieces.emplace_back(rest.substr(0, length));
    rest.remove_prefix(length);
  };
  if (step.pattern) {
    for (const std::string_view match : step.pattern->find_all(word)) {
      take_gap(match.data() - rest.data());
      pieces.emplace_back(match);
      rest.remove_prefix(match.size());
    }
  }
  take_gap(rest.size());
}

std::vector<std::string> WordSplitter::split(std::string_view text) const {
  std::vector<std::string> words{std::string(text)};
  for (const Step& step : steps_) {
    std::vector<std::string> pieces;
    for (std::string& word : words) apply(step, std::move(word), pieces);
    words = std::move(pieces);
  }
  return words;
}

}  // namespace spillcast
