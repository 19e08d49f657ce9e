#include "traces/labels.hpp"

namespace spillcast {

LabelTable::LabelTable(const LabelTable& other) {
  for (const Label& label : other.labels_) intern(label);
}

LabelTable& LabelTable::operator=(const LabelTable& other) {
  if (this != &other) *this = LabelTable(other);
  return *this;
}

std::size_t LabelTable::Hash::operator()(const Label& label) const {
  const std::hash<std::string_view> hash;
  std::size_t sum = 0;
  for (const std::string_view text : {label.name, label.category, label.phase, label.operation}) {
    if (!text.empty()) sum = 31 * sum + hash(text);
  }
  return sum;
}

LabelId LabelTable::intern(const Label& label) {
  if (const auto known = ids_.find(label); known != ids_.end()) return known->second;
  const auto id = static_cast<LabelId>(labels_.size());
  labels_.push_back({keep(label.name), keep(label.category), keep(label.phase), keep(label.operation),
                     label.role, label.kind, label.pages});
  ids_.emplace(labels_.back(), id);
  return id;
}

std::string_view LabelTable::keep(std::string_view text) {
  return *texts_.emplace(text).first;
}

}  // namespace spillcast
