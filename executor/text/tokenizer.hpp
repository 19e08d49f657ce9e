#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

/// A byte-level BPE tokenizer, read from a Hugging Face tokenizer.json.
class Tokenizer {
 public:
  /// Throws bad input, asking for --tokens, if the file is missing, damaged or of another kind.
  explicit Tokenizer(const std::string& path);
  Tokenizer(Tokenizer&&) noexcept;
  Tokenizer& operator=(Tokenizer&&) noexcept;
  ~Tokenizer();

  /// Includes the tokens that the file puts round every text, such as a start token.
  /// Throws bad input if `text` is not UTF-8, or holds a byte that has no token.
  std::vector<std::int32_t> encode(std::string_view text) const;
  /// Special tokens are spelled out, and ids with no token are left out. The result need not be valid UTF-8,
  /// since a token may hold part of a character.
  std::string decode(std::span<const std::int32_t> ids) const;

 private:
  struct Stages;
  std::unique_ptr<const Stages> stages_;
};

}  // namespace spillcast
