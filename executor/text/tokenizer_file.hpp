#pragma once

#include <string>

#include "base/value.hpp"
#include "executor/text/vocabulary.hpp"

namespace spillcast {

struct TokenizerFile {
  /// The document without `model.vocab` and `model.merges`, which are nearly all of it.
  Value settings = Value::object();
  Vocabulary vocabulary;
};

/// Throws bad input if the file is missing or damaged, or its model is not BPE.
TokenizerFile read_tokenizer_file(const std::string& path);

}  // namespace spillcast
