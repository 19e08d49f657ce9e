#pragma once

#include <span>
#include <string_view>

#include "sim/model/architecture.hpp"

namespace spillcast {

/// Where a matrix stands.
struct MixSite {
  const Architecture& model;
  std::int64_t block = 0;
  std::int64_t blocks = 0;
};

/// In these mixes, these matrices get this type. The first rule that applies counts.
struct MixRule {
  /// Names with spaces between them, or "*" for all.
  std::string_view mixes;
  /// A module such as "ffn_down", which also covers its experts, or "shexp" for all shared experts.
  std::string_view part;
  std::string_view type;
  /// Null for always.
  bool (*applies)(const MixSite&) = nullptr;
};

std::span<const MixRule> ggml_mix_rules();

}  // namespace spillcast
