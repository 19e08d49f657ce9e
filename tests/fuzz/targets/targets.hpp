#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/paths.hpp"

namespace spillcast::fuzz {

/// One parser, and the code that has to live with what it lets through.
struct Target {
  std::string_view name;
  /// Throws `Error` to refuse the input. Any other exception is a bug.
  void (*use)(std::string_view input, const TemporaryFolder& folder);
  /// The parser's file or folder. The words that it has in quotes are the fuzzer's vocabulary.
  std::string_view source;
  /// How many inputs take about three seconds under the sanitizers.
  int brief_runs;
};

std::span<const Target> targets();

/// A folder with what inputs may name: `config.json` and `model.safetensors` of a tiny model.
void furnish(const TemporaryFolder& folder);

/// The message if the input was refused, or else nothing.
std::string attempt(const Target& target, std::string_view input, const TemporaryFolder& folder);

/// Inputs that the target accepts.
std::vector<std::string> seeds_of(std::string_view target);

}  // namespace spillcast::fuzz
