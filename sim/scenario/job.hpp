#pragma once

#include <cstdint>

#include "base/names.hpp"

namespace spillcast {

enum class JobKind : std::uint8_t { generate, forward };

constexpr auto names_of(JobKind /*tag*/) {
  return name_list("generate", "forward");
}

/// The `job` table of a scenario.
struct Job {
  JobKind kind = JobKind::generate;
  std::int64_t batch = 1;
  std::int64_t prompt = 0;
  std::int64_t output = 0;
  std::int64_t depth = 0;
  std::int64_t sequence = 0;
  /// Attention holds its whole score matrix in memory.
  bool plain_attention = false;
};

}  // namespace spillcast
