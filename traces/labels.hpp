#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "traces/role.hpp"

namespace spillcast {

using LabelId = std::int32_t;

/// What many spans have in common. `phase` and `operation` are empty for a span that is no step.
struct Label {
  std::string_view name;
  std::string_view category;
  std::string_view phase;
  std::string_view operation;
  Role role = Role::other;

  bool operator==(const Label&) const = default;
};

/// Stores each distinct label, and each distinct text, once. Its views outlive a move of the table.
class LabelTable {
 public:
  LabelTable() = default;
  LabelTable(const LabelTable& other);
  LabelTable(LabelTable&&) = default;
  LabelTable& operator=(const LabelTable& other);
  LabelTable& operator=(LabelTable&&) = default;
  ~LabelTable() = default;

  LabelId intern(const Label& label);
  const std::vector<Label>& all() const { return labels_; }

 private:
  struct Hash {
    std::size_t operator()(const Label& label) const;
  };

  std::string_view keep(std::string_view text);

  std::unordered_set<std::string> texts_;
  std::vector<Label> labels_;
  std::unordered_map<Label, LabelId, Hash> ids_;
};

}  // namespace spillcast
