#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace spillcast::llama_cpp {

/// The regular expression of a -ot flag. Every error is bad input.
class TensorPattern {
 public:
  /// The `patterns` of one command line share a limit on their steps.
  explicit TensorPattern(std::string_view source, std::size_t patterns = 1);

  /// Whether it matches anywhere in the name. A pattern that backtracks for too long is refused.
  bool matches(std::string_view name) const;
  const std::string& source() const { return source_; }

 private:
  struct Compiled;

  std::string source_;
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace spillcast::llama_cpp
