#include "gui/layout/inputs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "api/overrides.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "base/value.hpp"

namespace spillcast::gui {
namespace {

constexpr Bytes largest_scenario = mib;

bool has_scenario_tables(const Value& document) {
  const auto is_table = [&](const char* name) {
    return document.find(name) != nullptr && document.find(name)->kind() == Value::Kind::object;
  };
  return document.find("traceEvents") == nullptr &&
         (is_table("machine") || is_table("model") || is_table("job"));
}

/// Whatever is not plainly a scenario goes to the trace reader, which says what is wrong with it.
bool is_scenario(const std::string& path) {
  if (lower_case(path).ends_with(".toml")) return true;
  // A pipe can be read only once.
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > largest_scenario)
    return false;
  try {
    const std::string text = read_text_file(path, largest_scenario);
    return has_scenario_tables(trim(text).starts_with('{') ? parse_json(text, path) : parse_toml(text, path));
  } catch (const Error&) {
    return false;
  }
}

std::string opening_comment(std::string_view text) {
  return std::string(text.starts_with('#') ? trim(split(text, '\n').front().substr(1)) : "");
}

}  // namespace

Inputs sort_inputs(const std::vector<std::string>& paths) {
  Inputs inputs;
  for (const std::string& path : paths) {
    const bool scenario = is_scenario(path);
    if (scenario ? inputs.scenario.has_value() : inputs.traces.size() == 2) {
      throw bad_input(path, scenario ? "this is a second scenario" : "this is a third trace",
                      "Open at most one scenario and two traces together.");
    }
    (scenario ? inputs.scenario.emplace() : inputs.traces.emplace_back()) = path;
  }
  return inputs;
}

Example read_example(const EmbeddedFile& file) {
  Example example{std::string(file.name)};
  const std::string comment = opening_comment(file.text) + " ";
  const std::size_t stop = std::min({comment.find(". "), comment.find("? "), comment.size() - 1});
  example.title = stop == 0 ? example.name : comment.substr(0, stop + (comment[stop] == '?' ? 1 : 0));
  example.description = trim(std::string_view(comment).substr(stop + 1));
  const Value document = parse_toml(file.text, example.name);
  for (const std::string& name : document.keys()) {
    const Value& table = *document.find(name);
    for (const std::string& key : table.keys()) {
      const Value& value = *table.find(key);
      example.settings.push_back({join(std::array{name, key}, "."),
                                  value.kind() == Value::Kind::text ? value.text() : to_json(value, 0)});
    }
  }
  return example;
}

std::string value_of(const std::vector<Setting>& settings, std::string_view key) {
  const auto setting =
      std::find_if(settings.begin(), settings.end(), [&](const Setting& each) { return each.key == key; });
  return setting == settings.end() ? "" : setting->value;
}

bool generates(const std::vector<Setting>& settings) {
  const std::string kind = lower_case(value_of(settings, "job.kind"));
  return kind.empty() || kind == "generate";
}

std::vector<Setting> with_absolute_paths(std::vector<Setting> settings) {
  std::error_code absent;
  for (auto& [key, value, source] : settings) {
    const bool may_be_path = key == "model.name" || key == "machine.profile" || key == "engine.config";
    if (may_be_path && std::filesystem::exists(value, absent))
      value = std::filesystem::absolute(value, absent);
  }
  return settings;
}

bool apply_setting(std::vector<Setting>& settings, const Setting& setting) {
  if (setting.value == value_of(settings, setting.key)) return false;
  std::erase_if(settings, [&](const Setting& each) {
    return each.key == setting.key || is_overridden_by(setting.key, each.key);
  });
  if (!setting.value.empty()) settings.push_back(setting);
  return true;
}

std::string describe_changes(const std::vector<Setting>& before, const std::vector<Setting>& after) {
  struct Change {
    std::string from = "default";
    std::string to = "default";
  };
  std::map<std::string, Change> changes;
  for (const Setting& setting : before) changes[setting.key].from = setting.value;
  for (const Setting& setting : after) changes[setting.key].to = setting.value;
  std::vector<std::string> parts;
  for (const auto& [key, change] : changes) {
    if (change.from != change.to) parts.push_back(key + " " + change.from + " → " + change.to);
  }
  return join(parts, ", ");
}

}  // namespace spillcast::gui
