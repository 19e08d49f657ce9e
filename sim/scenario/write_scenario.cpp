#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

struct Written {
  const ScenarioKey* key;
  Value value;
};

std::string toml_value(const Value& value) {
  std::vector<std::string> members;
  if (value.kind() == Value::Kind::list) {
    for (const Value& item : value.items()) members.push_back(toml_value(item));
    return "[" + join(members, ", ") + "]";
  }
  if (value.kind() != Value::Kind::object) return to_json(value, 0);
  for (std::size_t index = 0; index < value.keys().size(); ++index) {
    const std::string& key = value.keys()[index];
    const Value& member = value.items()[index];
    const bool bare =
        !key.empty() && key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
    // TOML has no null, and a null says no more than an absent key.
    if (member.kind() != Value::Kind::null)
      members.push_back((bare ? key : json_string(key)) + " = " + toml_value(member));
  }
  return "{ " + join(members, ", ") + " }";
}

/// An engine's JSON may hold what TOML cannot, such as a null in a list or one key twice. It then stays JSON.
Value as_toml_can_hold(Value value) {
  if (value.kind() != Value::Kind::object) return value;
  try {
    parse_toml("value = " + toml_value(value), "");
    return value;
  } catch (const Error&) {
    return to_json(value, 0);
  }
}

std::vector<Written> written_keys(const Scenario& scenario) {
  std::vector<Written> written;
  for (const ScenarioKey& key : scenario_keys()) {
    if (key.is_default != nullptr && key.is_default(scenario) && !scenario.given(key.name)) continue;
    Value value = key.write(scenario);
    if (key.name == "engine.config") value = as_toml_can_hold(std::move(value));
    if (value.kind() != Value::Kind::null) written.push_back({&key, std::move(value)});
  }
  return written;
}

std::string absolute_if_path(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::exists(name, ignored) ? std::filesystem::absolute(name).string() : name;
}

std::string setting_text(const Value& value) {
  if (value.kind() == Value::Kind::text) {
    const std::string& text = value.text();
    // The reader takes one pair of quotes off.
    return text.starts_with('"') || text.starts_with('\'') ? '"' + text + '"' : text;
  }
  const auto is_number = [](const Value& item) { return item.is_number(); };
  if (!std::ranges::all_of(value.items(), is_number)) return toml_value(value);
  std::string text = toml_value(value);
  std::erase(text, ' ');
  return text;
}

}  // namespace

Value to_value(const Scenario& scenario) {
  Scenario portable = scenario;
  portable.model.name.text = absolute_if_path(scenario.model.name.text);
  Value document = Value::object().set("version", scenario_version);
  for (auto& [key, value] : written_keys(portable)) {
    const std::vector<std::string_view> path = split(key->name, '.');
    const Value* so_far = document.find(path[0]);
    Value table = so_far == nullptr ? Value::object() : *so_far;
    document.set(path[0], table.set(path[1], std::move(value)));
  }
  return document;
}

std::string to_toml(const Scenario& scenario) {
  const Value document = to_value(scenario);
  std::string text = fmt::format("version = {}\n", scenario_version);
  for (const std::string& name : document.keys()) {
    const Value& table = *document.find(name);
    if (table.kind() == Value::Kind::object) text += fmt::format("\n[{}]\n", name);
    for (const std::string& key : table.keys()) text += key + " = " + toml_value(*table.find(key)) + "\n";
  }
  return text;
}

std::vector<KeyValue> to_settings(const Scenario& scenario) {
  std::vector<KeyValue> settings;
  for (const auto& [key, value] : written_keys(scenario)) {
    settings.push_back({std::string(key->name), setting_text(value)});
  }
  return settings;
}

std::string to_flags(const Scenario& scenario) {
  std::vector<std::string> words;
  for (const auto& [key, value] : written_keys(scenario)) {
    const std::string text = setting_text(value);
    words.emplace_back(key->flag.empty() ? "--set" : key->flag);
    words.push_back(shell_quoted(key->flag.empty() ? fmt::format("{}={}", key->name, text) : text));
  }
  return join(words, " ");
}

}  // namespace spillcast
