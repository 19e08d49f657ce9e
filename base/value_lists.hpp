#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/value.hpp"

namespace spillcast {

/// A list of what `convert` makes of each item.
template <class Items, class Convert>
Value list_of(const Items& items, Convert convert) {
  Value list = Value::list();
  for (const auto& item : items) list.push(convert(item));
  return list;
}

inline Value list_of(const std::vector<std::string>& texts) {
  return list_of(texts, [](const std::string& text) { return Value(text); });
}

inline Value counts_of(const std::map<std::string, std::int64_t>& counts) {
  Value object = Value::object();
  for (const auto& [what, count] : counts) object.set(what, count);
  return object;
}

}  // namespace spillcast
