#pragma once

#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// What is looked at to describe a computer.
struct System {
  /// What lies before /proc, /sys and /run. Empty for this computer.
  std::string root;
  /// Its disk is the one described.
  std::string working_folder;
  /// What nvidia-smi lists: a line for each GPU with its name, total and used MiB, link generation and width.
  std::string gpu_listing;

  /// Without the space around it. Empty where there is no such file.
  std::string read(const std::string& path) const;
  /// Sorted. Empty where there is no such folder.
  std::vector<std::string> names_in(const std::string& folder) const;
};

System this_system();

struct Detection {
  /// Each yields to its own key, and to the key that names its part: another GPU has another size.
  std::vector<KeyValue> settings;
  std::vector<std::string> warnings;

  /// For the key "machine.`name`", which also yields to "machine.`part`".
  void add(const std::string& name, const std::string& value, const std::string& part = {});
};

/// The machine keys that a system tells. What it does not tell is left to the defaults.
Detection detect_machine(const System& system);

// The parts of `detect_machine`.

void detect_gpus(const System& system, Detection& found);
void detect_host(const System& system, Detection& found);

/// The value on the first line of `text` that has `key` before `separator`. Empty if there is none.
std::string value_in(std::string_view text, std::string_view key, char separator = ':');
/// 16 for "16.0 GT/s PCIe", and 0 for text that starts with no number.
double leading_number(std::string_view text);

}  // namespace spillcast
