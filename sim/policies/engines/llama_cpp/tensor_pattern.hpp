#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast::llama_cpp {

/// The regular expression of a -ot flag. Every error is bad input.
class TensorPattern {
 public:
  explicit TensorPattern(std::string_view source);

  /// For each name, whether it matches anywhere in it. An empty name never matches. The work is added to
  /// `steps`, which all the patterns of a command line share, and is refused past a limit.
  std::vector<bool> matches(const std::vector<std::string>& names, std::int64_t& steps) const;
  const std::string& source() const { return source_; }

 private:
  struct Compiled;

  bool search(std::string_view name, std::int64_t& steps) const;

  std::string source_;
  std::shared_ptr<Compiled> compiled_;
};

}  // namespace spillcast::llama_cpp
