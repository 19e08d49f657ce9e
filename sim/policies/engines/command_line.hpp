#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sim/scenario/engine_spec.hpp"

namespace spillcast {

/// An engine's `args`, as a POSIX shell would hand them over. Nothing is expanded or run.
struct CommandLine {
  /// The NAME=VALUE words before the program, with or without `env` or `export`.
  std::vector<std::pair<std::string, std::string>> environment;
  /// The program's name, if it was given, and its arguments, up to a pipe or a redirection.
  std::vector<std::string> words;
  /// The place to blame.
  std::string where;

  /// Null where it is not set.
  const std::string* variable(std::string_view name) const;
};

/// Also takes a pasted prompt sign, comments, and lines continued as in cmd or PowerShell.
/// Throws bad input for an unclosed quote.
CommandLine command_line_of(const EngineSpec& engine);

/// The text that `command_line_of` reads back as `line`.
std::string to_text(const CommandLine& line);

}  // namespace spillcast
