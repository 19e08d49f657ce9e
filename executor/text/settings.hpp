#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/field.hpp"
#include "base/text.hpp"
#include "executor/text/refusal.hpp"

// Helpers for reading the stages of a tokenizer.json.
namespace spillcast {

/// A stage's steps: itself, or the members of its `list` if it is a `Sequence`. None if it is absent.
inline std::vector<Field> steps_of(const std::optional<Field>& stage, std::string_view list) {
  if (!stage) return {};
  if (stage->at("type").text() != "Sequence") return {*stage};
  std::vector<Field> steps;
  for (const Field& item : stage->at(list).items()) {
    for (const Field& step : steps_of(item, list)) steps.push_back(step);
  }
  return steps;
}

inline bool flag_of(const Field& object, std::string_view key, bool otherwise = false) {
  const auto flag = object.find(key);
  return flag ? flag->flag() : otherwise;
}

inline Error unsupported(const Field& choice) {
  return cannot_tokenize(choice.where(),
                         in_quotes(choice.text()) + " is not supported; spillcast reads byte-level BPE");
}

}  // namespace spillcast
