#pragma once

#include <span>

#include "base/units.hpp"

namespace spillcast {

/// Room that is needed from one step to another, both included.
struct Lease {
  Bytes bytes = 0;
  std::int32_t first_step = 0;
  std::int32_t last_step = 0;
  Bytes offset = 0;
};

/// Gives offsets to leases, which come in the order of their first steps, and returns the bytes used.
/// They go round a ring of `ring_bytes`, so that room is reused as late as possible and copies can run that
/// far ahead. What does not fit there takes the lowest free place, so a ring of 0 packs them tightly.
Bytes allocate(std::span<Lease> leases, Bytes ring_bytes);

}  // namespace spillcast
