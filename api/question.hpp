#pragma once

#include <string>
#include <vector>

namespace spillcast {

/// One key of docs/scenario.md, as typed on a command line: {"machine.ram", "64GiB"}.
struct Setting {
  std::string key;
  std::string value;
  /// What an error about it should name, such as "--ram". The key itself if empty.
  std::string source = {};
};

/// A scenario: a TOML or JSON file, settings, or both. A later setting overrides the file and earlier ones.
struct Question {
  std::string file;
  std::vector<Setting> settings = {};
  /// The machine keys that neither gives are read from this computer.
  bool here = false;
};

/// Splits "machine.ram=64GiB". Throws bad input if it has no key or no equals sign.
Setting parse_setting(const std::string& assignment);

// The question written out whole, with the job's defaults filled in. Each reads back as the same scenario.
// They throw `Error` on a bad key or value, but do not need a model and do not look names up.

std::string to_toml(const Question& question);
std::string to_json(const Question& question);
std::vector<Setting> to_settings(const Question& question);

// The rest is not installed.

/// Quoted for a POSIX shell: "--gpu rtx-4090 --set plan.prefetch=2".
std::string to_flags(const Question& question);

}  // namespace spillcast
