#include "base/value.hpp"

namespace spillcast {

Value::Value() = default;
Value::Value(bool flag) : kind_(Kind::boolean), integer_(flag ? 1 : 0) {}
Value::Value(double number) : kind_(Kind::real), real_(number) {}
Value::Value(std::int64_t number) : kind_(Kind::integer), integer_(number) {}
Value::Value(std::string text) : kind_(Kind::text), text_(std::move(text)) {}
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Value Value::list() {
  Value value;
  value.kind_ = Kind::list;
  return value;
}

Value Value::object() {
  Value value;
  value.kind_ = Kind::object;
  return value;
}

Value& Value::push(Value item) {
  items_.push_back(std::move(item));
  return *this;
}

Value& Value::set(std::string_view key, Value item) {
  const Value* earlier = find(key);
  if (earlier == nullptr) return append(std::string(key), std::move(item));
  items_[earlier - items_.data()] = std::move(item);
  return *this;
}

Value& Value::append(std::string key, Value item) {
  keys_.push_back(std::move(key));
  return push(std::move(item));
}

const Value* Value::find(std::string_view key) const {
  for (std::size_t index = keys_.size(); index-- > 0;) {
    if (keys_[index] == key) return &items_[index];
  }
  return nullptr;
}

}  // namespace spillcast
