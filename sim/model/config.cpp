#include "sim/model/config.hpp"

namespace spillcast {
namespace {

std::optional<Field> find_first(const Field& table, Config::Keys keys) {
  for (const std::string_view key : keys) {
    if (std::optional<Field> found = table.find(key)) return found;
  }
  return {};
}

}  // namespace

Config::Config(const Field& document)
    : outer_(document), text_(document.find("text_config").value_or(document)) {}

std::optional<Field> Config::find(Keys keys) const {
  return find_first(text_, keys);
}

std::optional<Field> Config::find_inherited(Keys keys) const {
  if (std::optional<Field> found = find(keys)) return found;
  return find_first(outer_, keys);
}

Field Config::at(Keys keys) const {
  if (std::optional<Field> found = find(keys)) return *std::move(found);
  return text_.at(*keys.begin());
}

std::int64_t Config::size(Keys keys, std::int64_t limit, std::int64_t fallback) const {
  return fallback != 0 && !find(keys) ? fallback : at(keys).integer(1, limit);
}

std::int64_t Config::count(Keys keys, std::int64_t limit) const {
  const std::optional<Field> found = find(keys);
  return found ? found->integer(0, limit) : 0;
}

double Config::number(Keys keys, double fallback) const {
  const std::optional<Field> found = find(keys);
  return found ? positive_number(*found) : fallback;
}

bool Config::flag(Keys keys, bool fallback) const {
  const std::optional<Field> found = find(keys);
  return found ? found->flag() : fallback;
}

double positive_number(const Field& field) {
  const double number = field.number();
  if (number >= 1e-15 && number <= 1e15) return number;
  throw field.error(to_json(field.value()) + " is out of range", "Give a number from 1e-15 to 1e15.");
}

}  // namespace spillcast
