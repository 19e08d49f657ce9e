#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spillcast {

struct Option {
  /// "--trace" or "-o,--out". A name without dashes, such as "SCENARIO", is a positional argument.
  std::string name;
  /// What the help calls an option's value, such as "FILE". Empty for a switch or a positional argument.
  std::string value_name;
  std::string help;
  bool required = false;
  /// For a positional argument: it takes all the words that are left.
  bool many = false;
};

/// What the user typed. An option goes by its last name: "--out", "SCENARIO".
struct Arguments {
  struct Given {
    std::string name;
    std::string value;
  };
  /// In the order typed.
  std::vector<Given> given;

  bool has(std::string_view name) const;
  /// The last one given, or `fallback`.
  std::string value(std::string_view name, const std::string& fallback = {}) const;
  std::vector<std::string> values(std::string_view name) const;
  /// As `value`, but throws bad input if it is given and empty, as by a shell variable that is not set.
  std::string path(const std::string& name) const;
  /// Empty if it is not given. Throws bad input unless it is a whole number from `least` to `most`.
  std::optional<int> count(const std::string& name, int least, int most = 1'000'000'000) const;
  /// Every command takes --json.
  bool json() const { return has("--json"); }
};

struct Command {
  /// "predict", or "list gpus" for a member of the group "list".
  std::string name;
  std::string summary;
  /// A whole command line, shown by --help.
  std::string example;
  std::vector<Option> options;
  /// Returns the exit status, or throws `Error`. Null for a group.
  int (*run)(const Arguments& arguments) = nullptr;
};

/// In the order that --help shows them. A group comes before its members.
std::vector<Command> all_commands();

/// Runs the command that `words` name, or prints the help or the version. `words` leaves out the program.
int run_command_line(const std::vector<Command>& commands, const std::vector<std::string>& words);

}  // namespace spillcast
