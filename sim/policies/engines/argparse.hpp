#pragma once

#include <span>

#include "base/error.hpp"
#include "sim/policies/engines/command_line.hpp"

namespace spillcast {

/// Flags that take the same number of values, and are treated alike.
struct FlagGroup {
  enum class Values : std::uint8_t { none, one, optional, several };
  /// What is not modelled gets a warning. What is read, or has no bearing, does not.
  enum class Effect : std::uint8_t { known, not_modelled };

  /// With spaces between. "--pipeline-parallel-size=-pp" gives a flag a second name.
  std::string_view names;
  Values values = Values::one;
  Effect effect = Effect::known;
};

/// A command line as Python's argparse reads it: a flag may be cut to a prefix that no other has, its value
/// may follow `=`, and the last use counts. Underscores and hyphens in a name are alike.
class ArgParse {
 public:
  /// Throws bad input for a missing value and for an ambiguous prefix.
  ArgParse(CommandLine line, std::span<const FlagGroup> groups);

  bool has(std::string_view flag) const { return values(flag) != nullptr; }
  /// Null where the flag was not given.
  const std::vector<std::string>* values(std::string_view flag) const;
  std::optional<TypedName> text(std::string_view flag) const;
  std::optional<std::int64_t> integer(std::string_view flag, std::int64_t lowest,
                                      std::int64_t highest = 1'000'000'000) const;
  std::optional<double> number(std::string_view flag, double lowest, double highest) const;
  /// One of several values.
  std::int64_t integer_in(std::string_view flag, const std::string& word, std::int64_t lowest,
                          std::int64_t highest) const;
  /// A flag with no value is true.
  std::optional<bool> boolean(std::string_view flag) const;

  Error error(std::string_view flag, const std::string& cause, const std::string& fix) const;
  const CommandLine& line() const { return line_; }
  /// The words that belong to no flag, the program's name among them.
  const std::vector<std::string>& positionals() const { return positionals_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// The command line without these flags, which have spaces between them.
  CommandLine without(std::string_view flags) const;
  /// The command line's text, with `flag` set to these values.
  std::string with(std::string_view flag, const std::vector<std::string>& words) const;

 private:
  struct Use {
    std::string_view flag;
    std::vector<std::string> values;
    /// Its words in the line.
    std::size_t first = 0;
    std::size_t end = 0;
  };

  /// Returns the index of the word after it.
  std::size_t read_flag(std::size_t index, std::span<const FlagGroup> groups);

  CommandLine line_;
  std::vector<Use> uses_;
  std::vector<std::string> positionals_;
  std::vector<std::string> warnings_;
};

}  // namespace spillcast
