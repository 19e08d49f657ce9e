#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct pcre2_real_code_8;

namespace spillcast {

/// A Unicode regular expression from a user's file. Errors are bad input that names `where`.
class Pattern {
 public:
  enum class Syntax { regex, literal };

  Pattern(std::string_view source, Syntax syntax, std::string where);

  /// The matches that are not empty, in order, as views of `text`, which must be valid UTF-8.
  std::vector<std::string_view> find_all(std::string_view text) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::string where_;
};

}  // namespace spillcast
