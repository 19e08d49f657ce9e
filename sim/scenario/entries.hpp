#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// The last value given for a key, not yet checked.
struct Entry {
  Value value;
  std::string where;
  /// Where a relative path starts from. Empty is the working folder.
  std::string folder;
};

/// Gathers the values of files and flags under their keys. Throws bad input for a key that is unknown.
class Entries {
 public:
  Entries();

  void add_document(const Field& document, const std::string& folder);
  void add_setting(const KeyValue& setting);
  /// Takes from `lesser` the keys that have no value yet.
  void fill_from(const Entries& lesser);
  void erase(std::string_view key);

  /// Indexed as `scenario_keys()`.
  const std::vector<std::optional<Entry>>& all() const { return entries_; }
  const std::optional<Entry>& at(std::string_view key) const;

 private:
  void add(const std::string& key, const Field& field, const std::string& folder);
  void add_members(const std::string& prefix, const Field& table, const std::string& folder);
  bool add_share(const std::string& key, const Field& field);

  std::vector<std::optional<Entry>> entries_;
};

// The two halves of `read_scenario`, for many scenarios from one file.

/// None for an empty name.
Entries read_entries(const std::string& file);
/// `where` is what an error about a missing key names.
Scenario read_scenario(Entries entries, std::span<const KeyValue> settings, ModelIs model,
                       const std::string& where);

}  // namespace spillcast
