#pragma once

#include <random>
#include <string>
#include <vector>

namespace spillcast::fuzz {

/// Changes that keep an input's syntax, so that it reaches the code behind the parser: a number becomes an
/// extreme one, a word becomes another that the parser knows, or a line is repeated or dropped.
class Mutator {
 public:
  /// The vocabulary is what the C++ file, or those in the folder, have in quotes.
  explicit Mutator(const std::string& source);

  void change(std::string& input, std::minstd_rand& random) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace spillcast::fuzz
