#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spillcast {

/// A JSON or TOML document. It keeps the parsers' slow headers out of every other file.
/// Read users' documents through `Field`, which checks types and names the place of a mistake.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, integer, real, text, list, object };

  Value();
  Value(bool flag);
  Value(double number);
  Value(std::int64_t number);
  template <std::integral Integer>
  Value(Integer number) : Value(static_cast<std::int64_t>(number)) {}
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  static Value list();
  static Value object();

  /// Appends to a list.
  Value& push(Value item);
  /// Adds a member to an object, or replaces it. Members keep their order.
  Value& set(std::string_view key, Value item);
  /// Adds a member without looking for an earlier one, which `find` then no longer sees.
  Value& append(std::string key, Value item);

  Kind kind() const { return kind_; }
  bool is_number() const { return kind_ == Kind::integer || kind_ == Kind::real; }
  bool flag() const { return integer_ != 0; }
  std::int64_t integer() const { return integer_; }
  double number() const { return kind_ == Kind::real ? real_ : static_cast<double>(integer_); }
  const std::string& text() const { return text_; }
  /// A list's items, or an object's values in the order of `keys`.
  const std::vector<Value>& items() const { return items_; }
  const std::vector<std::string>& keys() const { return keys_; }
  /// Null if this is no object or lacks the key.
  const Value* find(std::string_view key) const;

  /// The line of the file that it came from, or 0 where the parser does not tell.
  int line() const { return line_; }
  void set_line(int line) { line_ = line; }

 private:
  Kind kind_ = Kind::null;
  int line_ = 0;
  std::int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<std::string> keys_;
  std::vector<Value> items_;
};

inline constexpr int max_nesting = 64;

// The parsers throw bad input that names `source` and the line.

/// Also takes comments, as editors allow in settings files.
Value parse_json(std::string_view text, const std::string& source);
Value parse_toml(std::string_view text, const std::string& source);

/// Levels deeper than `indented_levels` stay on one line. A number that is not finite becomes null.
std::string to_json(const Value& value, int indented_levels = 2);
/// `text` in double quotes, valid in JSON and in TOML. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

}  // namespace spillcast
