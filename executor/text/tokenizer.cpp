#include "executor/text/tokenizer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "executor/text/added_tokens.hpp"
#include "executor/text/settings.hpp"
#include "executor/text/tokenizer_file.hpp"
#include "executor/text/unicode.hpp"
#include "executor/text/word_splitter.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace spillcast {

/// The tokens that go round every text.
struct TokenFrame {
  std::vector<std::int32_t> before;
  std::vector<std::int32_t> after;
};

namespace {

using Ids = std::vector<std::int32_t>;

void wrap_in_template(const Field& step, TokenFrame& frame) {
  Ids before;
  Ids* side = &before;
  for (const Field& piece : step.at("single").items()) {
    if (const auto special = piece.find("SpecialToken")) {
      for (const Field& id : step.at("special_tokens").at(special->at("id").text()).at("ids").items()) {
        side->push_back(static_cast<std::int32_t>(id.integer(0, Vocabulary::most_tokens - 1)));
      }
    } else {
      side = &frame.after;
    }
  }
  frame.before.insert(frame.before.begin(), before.begin(), before.end());
}

TokenFrame read_frame(const Field& file) {
  TokenFrame frame;
  for (const Field& step : steps_of(file.find("post_processor"), "processors")) {
    if (step.at("type").text() == "TemplateProcessing") {
      wrap_in_template(step, frame);
    } else if (step.at("type").text() != "ByteLevel") {  // which changes only offsets
      throw unsupported(step.at("type"));
    }
  }
  return frame;
}

bool asks_for_nfc(const Field& file) {
  const std::vector<Field> steps = steps_of(file.find("normalizer"), "normalizers");
  for (const Field& step : steps) {
    if (step.at("type").text() != "NFC") throw unsupported(step.at("type"));
  }
  return !steps.empty();
}

void refuse_word_markers(const Field& model) {
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (const auto marker = model.find(key); marker && !marker->text().empty()) throw unsupported(*marker);
  }
}

}  // namespace

struct Tokenizer::Stages {
  Stages(const Field& file, Vocabulary tokens)
      : where(file.where()),
        vocabulary(std::move(tokens)),
        splitter(file),
        added(read_added_tokens(file)),
        frame(read_frame(file)),
        composes(asks_for_nfc(file)),
        prefers_whole_words(flag_of(file.at("model"), "ignore_merges")) {
    refuse_word_markers(file.at("model"));
    for (AddedToken& token : added) {
      if (token.normalized) token.text = normalized(token.text);
    }
  }

  std::string normalized(std::string_view text) const {
    return composes ? composed(text) : std::string(text);
  }

  Ids encode_word(std::string_view word) const {
    std::string spelling;
    Ids ids;
    for (const unsigned char byte : word) {
      const std::string letter = spelled_byte(byte);
      const auto id = vocabulary.find(letter);
      if (!id) {
        throw cannot_tokenize(
            where, fmt::format("no token stands for the byte {:#04x} in {}", byte, in_quotes(word)));
      }
      spelling += letter;
      ids.push_back(*id);
    }
    if (const auto whole = vocabulary.find(spelling); whole && prefers_whole_words) return {*whole};
    return vocabulary.merged(std::move(ids));
  }

  std::string where;
  Vocabulary vocabulary;
  WordSplitter splitter;
  std::vector<AddedToken> added;
  TokenFrame frame;
  bool composes;
  bool prefers_whole_words;
};

Tokenizer::Tokenizer(const std::string& path) {
  TokenizerFile file = read_tokenizer_file(path);
  stages_ = std::make_unique<Stages>(Field(file.settings, path), std::move(file.vocabulary));
#ifdef __GLIBC__
  malloc_trim(0);  // The freed text and parser would otherwise stay resident through the run.
#endif
}

Tokenizer::Tokenizer(Tokenizer&&) noexcept = default;
Tokenizer& Tokenizer::operator=(Tokenizer&&) noexcept = default;
Tokenizer::~Tokenizer() = default;

Ids Tokenizer::encode(std::string_view text) const {
  if (const std::size_t valid = valid_utf8_length(text); valid < text.size()) {
    throw bad_input("--text", fmt::format("byte {} is not valid UTF-8", valid + 1),
                    "Convert the text to UTF-8.");
  }
  const Stages& stages = *stages_;
  Ids ids = stages.frame.before;
  const auto append = [&](const Ids& more) { ids.insert(ids.end(), more.begin(), more.end()); };
  encode_added_tokens(stages.added, false, text, ids, [&](std::string_view raw) {
    encode_added_tokens(stages.added, true, stages.normalized(raw), ids, [&](std::string_view plain) {
      for (const std::string& word : stages.splitter.split(plain)) append(stages.encode_word(word));
    });
  });
  append(stages.frame.after);
  return ids;
}

std::string Tokenizer::decode(std::span<const std::int32_t> ids) const {
  const std::vector<AddedToken>& added = stages_->added;
  std::string text;
  for (const std::int32_t id : ids) {
    const auto token =
        std::find_if(added.begin(), added.end(), [&](const AddedToken& one) { return one.id == id; });
    text += token != added.end() ? token->text : unspelled(stages_->vocabulary.spelling(id));
  }
  return text;
}

}  // namespace spillcast
