#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/field.hpp"

namespace spillcast {

/// A view of a Hugging Face configuration, in which one setting has many spellings and null means absent.
class Config {
 public:
  /// Spellings of one setting. The first that is present counts.
  using Keys = std::initializer_list<std::string_view>;

  /// Looks into `text_config`, where a model that also takes images keeps its language model.
  explicit Config(const Field& document);

  bool nested() const { return &outer_.value() != &text_.value(); }
  std::optional<Field> find(Keys keys) const;
  /// For the few settings that a nested configuration may leave to the outer one.
  std::optional<Field> find_inherited(Keys keys) const;
  Field at(Keys keys) const;
  /// Whether the key is written, even as null.
  bool mentions(std::string_view key) const { return text_.value().find(key) != nullptr; }

  /// From 1 to `limit`. Required if `fallback` is 0.
  std::int64_t size(Keys keys, std::int64_t limit, std::int64_t fallback = 0) const;
  /// From 0 to `limit`, and 0 if absent.
  std::int64_t count(Keys keys, std::int64_t limit) const;
  /// Above zero.
  double number(Keys keys, double fallback) const;
  bool flag(Keys keys, bool fallback) const;

  Error error(const std::string& cause, const std::string& fix) const { return text_.error(cause, fix); }

 private:
  Field outer_;
  Field text_;
};

/// Throws bad input unless it lies above zero and within the range of a float.
double positive_number(const Field& field);

}  // namespace spillcast
