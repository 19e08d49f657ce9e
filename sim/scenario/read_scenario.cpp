#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "base/files.hpp"
#include "sim/machine/profile.hpp"
#include "sim/scenario/entries.hpp"
#include "sim/scenario/keys.hpp"
#include "sim/scenario/settle_keys.hpp"

namespace spillcast {
namespace {

constexpr Bytes largest_file = mib;

/// No TOML document starts with a brace or a slash, or with a list of tables.
bool looks_like_json(std::string_view text) {
  text = trim(text);
  if (text.starts_with('[')) return trim(text.substr(1)).starts_with('{');
  return text.starts_with('{') || text.starts_with('/');
}

/// A pipe has no folder of its own.
std::string folder_of(const std::string& file) {
  if (file == "/dev/stdin" || file.starts_with("/dev/fd/") || file.starts_with("/proc/self/fd/")) return "";
  return file.substr(0, file.rfind('/') + 1);
}

std::string resolve_path(const std::string& name, const std::string& folder) {
  const char* home = std::getenv("HOME");
  if (name.starts_with("~/") && home != nullptr) return home + name.substr(1);
  if (name.starts_with('/') || folder.empty()) return name;
  return folder + (folder.ends_with('/') ? "" : "/") + name;
}

/// A catalogue name stays as it is.
std::string resolve_model(const std::string& name, const std::string& folder) {
  const std::string path = resolve_path(name, folder);
  const std::string lowered = lower_case(name);
  const auto ends_with = [&](std::string_view suffix) { return lowered.ends_with(suffix); };
  const bool is_path =
      name.starts_with('.') || name.starts_with('~') || access(path.c_str(), F_OK) == 0 ||
      std::ranges::any_of(name_list(".gguf", ".json", ".safetensors", ".onnx", ".toml"), ends_with);
  return is_path ? path : name;
}

/// Adds the settings that were read from the system, where nothing better is known, and returns those.
std::vector<std::string> add_detected(std::span<const KeyValue> settings, Entries& entries) {
  const Entries given = entries;
  const auto is_given = [&](const std::string& key) { return given.at(key).has_value(); };
  std::vector<std::string> detected;
  for (const KeyValue& setting : settings) {
    if (setting.yields_to.empty() || std::ranges::any_of(setting.yields_to, is_given)) continue;
    entries.add_setting(setting);
    detected.push_back(setting.key.substr(setting.key.find('.') + 1) + " = " + setting.value);
  }
  return detected;
}

/// Returns the profile's absolute path, and lets its keys stand wherever the scenario is silent.
std::string add_profile(const Entry& entry, Entries& entries, MachineSpec& machine) {
  const std::string path = resolve_path(Field(entry.value, entry.where).text(), entry.folder);
  machine.measured = std::make_shared<const Profile>(read_profile(path));
  const Value document = Value::object().set("machine", machine.measured->machine);
  Entries measured;
  measured.add_document(Field(document, path), "");
  entries.fill_from(measured);
  return std::filesystem::absolute(path);
}

}  // namespace

Entries read_entries(const std::string& file) {
  Entries entries;
  if (file.empty()) return entries;
  const std::string text = read_text_file(file, largest_file);
  const Value document = looks_like_json(text) ? parse_json(text, file) : parse_toml(text, file);
  entries.add_document(Field(document, file), folder_of(file));
  return entries;
}

Scenario read_scenario(Entries entries, std::span<const KeyValue> settings, ModelIs model,
                       const std::string& where) {
  for (const KeyValue& setting : settings) {
    if (setting.yields_to.empty()) entries.add_setting(setting);
  }
  Scenario scenario;
  const std::optional<Entry> profile = entries.at("machine.profile");
  const std::string profile_path = profile ? add_profile(*profile, entries, scenario.machine) : "";
  scenario.detected = add_detected(settings, entries);
  for (std::size_t index = 0; index < entries.all().size(); ++index) {
    const std::optional<Entry>& entry = entries.all()[index];
    if (!entry) continue;
    const ScenarioKey& key = scenario_keys()[index];
    const std::string text(trim(entry->value.text()));
    const bool names_file = key.name == "engine.config" && !text.empty() && !text.starts_with('{');
    key.read(Field(names_file ? Value(resolve_path(text, entry->folder)) : entry->value, entry->where),
             scenario);
    scenario.given_keys.set(index);
  }
  if (const std::optional<Entry>& name = entries.at("model.name")) {
    scenario.model.name.text = resolve_model(scenario.model.name.text, name->folder);
  } else if (model == ModelIs::required && !scenario.engine.name) {
    throw bad_input(where, "no model is named",
                    "Give --model NAME_OR_PATH, or name under [model] in a scenario file. "
                    "`spillcast list models` shows the names.");
  }
  if (profile) scenario.machine.profile->text = profile_path;
  settle_keys(scenario, entries);
  return scenario;
}

Scenario read_scenario(const Field& document, const std::string& folder, std::span<const KeyValue> settings,
                       ModelIs model) {
  Entries entries;
  entries.add_document(document, folder);
  return read_scenario(std::move(entries), settings, model, document.where());
}

Scenario read_scenario(const std::string& file, std::span<const KeyValue> settings, ModelIs model) {
  return read_scenario(read_entries(file), settings, model, file);
}

}  // namespace spillcast
