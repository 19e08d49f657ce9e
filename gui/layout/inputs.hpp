#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/question.hpp"
#include "base/embedded_file.hpp"

namespace spillcast::gui {

/// The files that open together.
struct Inputs {
  std::optional<std::string> scenario;
  std::vector<std::string> traces;
};

/// Tells a scenario from a trace by what it holds. Throws bad input for more than one scenario and two
/// traces.
Inputs sort_inputs(const std::vector<std::string>& paths);

struct Example {
  /// Its file's name.
  std::string name;
  /// The first sentence of the comment on its first line, and the rest of that line.
  std::string title;
  std::string description;
  std::vector<Setting> settings;
};

Example read_example(const EmbeddedFile& file);

/// Empty for a key that is not set.
std::string value_of(const std::vector<Setting>& settings, std::string_view key);

/// Whether the job has a prompt and an output, and not samples.
bool generates(const std::vector<Setting>& settings);

/// For saving: a file's relative paths start from its own folder, and those of settings from the working one.
std::vector<Setting> with_absolute_paths(std::vector<Setting> settings);

/// Sets a key, or with an empty value leaves it out, and drops any figure that would override it. Returns
/// whether that changed anything.
bool apply_setting(std::vector<Setting>& settings, const Setting& setting);

/// "machine.ram 64 GiB → 128 GiB, plan.prefetch default → 2"
std::string describe_changes(const std::vector<Setting>& before, const std::vector<Setting>& after);

}  // namespace spillcast::gui
