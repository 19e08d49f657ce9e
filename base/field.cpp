#include "base/field.hpp"

#include <fmt/format.h>

#include <cmath>

namespace spillcast {

std::string Field::where() const {
  std::string place = source_;
  if (value_->line() > 0 && !path_.empty()) place += fmt::format(", line {}", value_->line());
  if (!path_.empty()) place += (place.empty() ? "" : ", ") + path_;
  return printable(place);
}

Error Field::error(const std::string& cause, const std::string& fix) const {
  return bad_input(where(), cause, fix);
}

void Field::expect(bool holds, const char* wanted) const {
  if (holds) return;
  const bool text = value_->kind() == Value::Kind::text;
  throw error(fmt::format("{} is not {}", in_quotes(text ? value_->text() : to_json(*value_, 0)), wanted),
              fmt::format("Give {} here{}.", wanted, text && !path_.empty() ? ", with no quotes" : ""));
}

Field Field::member(std::string_view key, const Value& value) const {
  // Every field below this one carries a copy.
  constexpr std::size_t longest_key = 200;
  key = key.substr(0, longest_key);
  return {value, source_, path_.empty() ? std::string(key) : fmt::format("{}.{}", path_, key)};
}

Field Field::at(std::string_view key) const {
  if (std::optional<Field> found = find(key)) return *std::move(found);
  throw error(fmt::format("the key {} is missing", in_quotes(key)),
              "Add it, or check that this is the file you meant.");
}

std::optional<Field> Field::find(std::string_view key) const {
  expect(value_->kind() == Value::Kind::object, "a table of keys");
  const Value* found = value_->find(key);
  if (found == nullptr || found->kind() == Value::Kind::null) return {};
  return member(key, *found);
}

std::vector<Field> Field::items() const {
  expect(value_->kind() == Value::Kind::list, "a list");
  std::vector<Field> fields;
  fields.reserve(value_->items().size());
  for (const Value& item : value_->items()) {
    fields.emplace_back(item, source_, fmt::format("{}[{}]", path_, fields.size()));
  }
  return fields;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  expect(value_->kind() == Value::Kind::object, "a table of keys");
  std::vector<std::pair<std::string, Field>> fields;
  fields.reserve(value_->keys().size());
  for (const std::string& key : value_->keys()) {
    fields.emplace_back(key, member(key, value_->items()[fields.size()]));
  }
  return fields;
}

bool Field::flag() const {
  expect(value_->kind() == Value::Kind::boolean, "true or false");
  return value_->flag();
}

std::int64_t Field::integer(std::int64_t lowest, std::int64_t highest) const {
  expect(value_->is_number() && std::floor(value_->number()) == value_->number(), "a whole number");
  const bool representable = std::abs(value_->number()) < 0x1p63;
  std::int64_t whole = value_->integer();
  if (value_->kind() == Value::Kind::real && representable) whole = std::llround(value_->number());
  if (!representable || whole < lowest || whole > highest) {
    throw error(fmt::format("{} is out of range", to_json(*value_)),
                fmt::format("Give a whole number from {} to {}.", lowest, highest));
  }
  return whole;
}

double Field::number() const {
  expect(value_->is_number() && std::isfinite(value_->number()), "a number");
  return value_->number();
}

const std::string& Field::text() const {
  expect(value_->kind() == Value::Kind::text, "text in quotes");
  return value_->text();
}

void check_version(const Field& version, int newest) {
  if (version.integer(1) <= newest) return;
  throw version.error(fmt::format("format version {} is newer than this spillcast, which reads up to {}",
                                  version.integer(), newest),
                      "Upgrade spillcast.");
}

}  // namespace spillcast
