#include "sim/scenario/entries.hpp"

#include <algorithm>

#include "sim/scenario/key_types.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {
namespace {

const std::vector<std::string>& table_names() {
  static const std::vector<std::string> names{"machine", "model", "job", "engine", "plan"};
  return names;
}

bool is_table(const std::string& key) {
  return std::ranges::count(table_names(), key) > 0;
}

bool holds_shares(std::string_view key) {
  constexpr auto keys = name_list("plan.weights", "plan.experts", "plan.kv", "plan.activations",
                                  "plan.gradients", "plan.optimizer");
  return std::ranges::count(keys, key) > 0;
}

std::string normal_key(std::string_view typed) {
  std::string key = lower_case(trim(typed));
  std::ranges::replace(key, '-', '_');
  return key;
}

std::string_view last_part(std::string_view key) {
  return key.substr(key.rfind('.') + 1);
}

Error unknown_key(const std::string& key, const Field& field) {
  if (last_part(key).starts_with("lora"))
    return field.error("unknown key " + in_quotes(key), "Give the rank as job.trainable = \"lora:16\".");
  std::vector<std::string> all = table_names();
  std::vector<std::string> in_other_tables;
  for (const ScenarioKey& known : scenario_keys()) {
    all.emplace_back(known.name);
    if (last_part(known.name) == last_part(key)) in_other_tables.emplace_back(known.name);
  }
  return field.error("unknown key " + in_quotes(key),
                     suggest_names(key, in_other_tables.empty() ? all : in_other_tables));
}

/// Quotes that survived the shell, as in `--set 'machine.ram="64 GiB"'`, are not part of the value.
std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

Entries::Entries() : entries_(scenario_keys().size()) {}

const std::optional<Entry>& Entries::at(std::string_view key) const {
  return entries_[find_key(key).value()];
}

void Entries::add_document(const Field& document, const std::string& folder) {
  // First, since a newer version may well have keys that this one lacks.
  if (const auto version = document.find("version")) check_version(*version, scenario_version);
  add_members("", document, folder);
}

void Entries::add_setting(const KeyValue& setting) {
  const std::string key = normal_key(setting.key);
  const std::string& where = setting.source.empty() ? setting.key : setting.source;
  Value value = unquoted(trim(setting.value));
  if (is_table(key) && value.text().starts_with('{')) value = key_types::parse_inline(Field(value, where));
  add(key, Field(value, where), "");
}

void Entries::fill_from(const Entries& lesser) {
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    if (!entries_[index]) entries_[index] = lesser.entries_[index];
  }
}

void Entries::erase(std::string_view key) {
  entries_[find_key(key).value()].reset();
}

void Entries::add_members(const std::string& prefix, const Field& table, const std::string& folder) {
  std::vector<std::string> seen;
  for (const auto& [typed, member] : table.members()) {
    const std::string key = prefix + normal_key(typed);
    if (std::ranges::count(seen, key) > 0)
      throw member.error(in_quotes(key) + " is given twice", "Keep one.");
    seen.push_back(key);
    add(key, member, folder);
  }
}

void Entries::add(const std::string& key, const Field& field, const std::string& folder) {
  const Value::Kind kind = field.value().kind();
  if (const auto index = find_key(key)) {
    entries_[*index].reset();
    if (kind != Value::Kind::null) entries_[*index] = Entry{field.value(), field.where(), folder};
  } else if (key == "version") {
    check_version(Field(key_types::number_of(field), field.where()), scenario_version);
  } else if (!is_table(key)) {
    if (!add_share(key, field)) throw unknown_key(key, field);
  } else if (kind == Value::Kind::text && find_key(key + ".name")) {
    add(key + ".name", field, folder);
  } else if (kind != Value::Kind::null) {
    add_members(key + ".", field, folder);
  }
}

/// `plan.weights.gpu` changes one share and keeps the others.
bool Entries::add_share(const std::string& key, const Field& field) {
  const std::string role = key.substr(0, key.rfind('.'));
  if (!holds_shares(role)) return false;
  std::optional<Entry>& entry = entries_[find_key(role).value()];
  Value table = entry ? key_types::share_table(Field(entry->value, entry->where)) : Value::object();
  table.set(name_of(parse_name<Tier>(last_part(key), field.where())), field.value());
  entry = Entry{key_types::share_table(Field(table, field.where())), field.where(), ""};
  return true;
}

}  // namespace spillcast
