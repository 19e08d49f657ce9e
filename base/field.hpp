#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/units.hpp"
#include "base/value.hpp"

namespace spillcast {

/// A view of one value in a user's document, which must outlive it. Each accessor throws bad input that
/// names the file, the key and what was expected.
class Field {
 public:
  Field(const Value& value, std::string source, std::string path = {})
      : value_(&value), source_(std::move(source)), path_(std::move(path)) {}

  const Value& value() const { return *value_; }
  /// "box.toml, line 3, machine.ram"
  std::string where() const;
  Error error(const std::string& cause, const std::string& fix) const;

  Field at(std::string_view key) const;
  /// Empty where the key is absent or null.
  std::optional<Field> find(std::string_view key) const;
  std::vector<Field> items() const;
  std::vector<std::pair<std::string, Field>> members() const;

  bool flag() const;
  /// Also takes a real with no fraction, such as 1e3.
  std::int64_t integer(std::int64_t lowest = 0, std::int64_t highest = max_bytes) const;
  double number() const;
  const std::string& text() const;
  template <class Enum>
  Enum choice() const {
    return parse_name<Enum>(text(), where());
  }

 private:
  void expect(bool holds, const char* wanted) const;
  Field member(std::string_view key, const Value& value) const;

  const Value* value_;
  std::string source_;
  std::string path_;
};

/// Throws bad input if `version` is past `newest`: the file needs a later spillcast.
void check_version(const Field& version, int newest);

}  // namespace spillcast
