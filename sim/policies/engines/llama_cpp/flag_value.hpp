#pragma once

#include "sim/policies/engines/llama_cpp/flags.hpp"

namespace spillcast::llama_cpp {

/// What follows a flag. Each reader throws bad input that names the flag.
struct FlagValue {
  std::string flag;
  std::string text;

  bool is(std::string_view word) const { return lower_case(text) == word; }
  /// Whether a toggle could have it as its value.
  bool is_toggle() const;
  /// True for "auto", and if there is no text.
  bool on() const;
  std::int64_t count(std::int64_t least = 0) const;
  /// Empty where it is not above 0, which the engine takes as "choose for me".
  std::optional<std::int64_t> positive() const;
  /// Separated by commas or slashes, and none below 0.
  std::vector<double> numbers() const;
  DataType cache_type() const;
  /// "CUDA0,CUDA2", "0,2" or "none".
  std::vector<int> devices() const;
  std::vector<Override> overrides() const;

  Error invalid(const std::string& fix) const;
};

}  // namespace spillcast::llama_cpp
