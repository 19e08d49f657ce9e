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
};

}  // namespace spillcast
