#pragma once

#include <optional>
#include <string>

#include "base/units.hpp"

namespace spillcast {

/// A name as the user typed it, with the place to blame if it is wrong.
struct TypedName {
  std::string text;
  std::string where;
};

/// The `model` table of a scenario.
struct ModelChoice {
  /// A catalogue name or a path.
  TypedName name;
  std::optional<TypedName> weights;
  std::optional<TypedName> experts;
  std::optional<TypedName> kv;
  std::optional<Bytes> weights_size;
  /// Keeps only the first decoder blocks.
  std::optional<std::int32_t> layers;
};

}  // namespace spillcast
