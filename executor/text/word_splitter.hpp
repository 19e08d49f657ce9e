#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.hpp"
#include "executor/text/pattern.hpp"

namespace spillcast {

/// A tokenizer's `pre_tokenizer`: it cuts text into the words that merges stay within.
class WordSplitter {
 public:
  /// Takes the file's root. Throws bad input unless the steps end with `ByteLevel`.
  explicit WordSplitter(const Field& file);

  std::vector<std::string> split(std::string_view text) const;

 private:
  struct Step {
    std::optional<Pattern> pattern;
    bool keeps_gaps = true;
    bool adds_leading_space = false;
  };

  static Step read_step(const Field& step);
  static void apply(const Step& step, std::string word, std::vector<std::string>& pieces);

  std::vector<Step> steps_;
};

}  // namespace spillcast
