#pragma once

#include <string>

#include "base/error.hpp"

namespace spillcast {

/// Whatever the tokenizer cannot do, the user can do elsewhere.
inline Error cannot_tokenize(const std::string& where, const std::string& cause) {
  return bad_input(where, cause, "Give the prompt as token ids, with --tokens.");
}

}  // namespace spillcast
