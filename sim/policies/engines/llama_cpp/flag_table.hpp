#pragma once

#include <string_view>

#include "sim/policies/engines/llama_cpp/flag_value.hpp"

namespace spillcast::llama_cpp {

/// A `toggle` stands alone or, as in llama-bench, takes 0 or 1.
enum class Takes : std::uint8_t { toggle, value, two_values };

struct FlagRule {
  /// Its spellings, with spaces between.
  std::string_view names;
  Takes takes;
  void (*apply)(Flags& flags, const FlagValue& value);
  /// Where and since when it exists.
  Feature since{ggml::always, ggml::always};
};

/// Of a flag or an environment variable. Null if it is unknown.
const FlagRule* find_flag(std::string_view name);

}  // namespace spillcast::llama_cpp
