#pragma once

#include "sim/schedule/allocate.hpp"

namespace spillcast {

/// As `allocate` with no ring, but where that leaves gaps it also tries the largest leases first, and keeps
/// the tighter result.
Bytes pack_leases(std::span<Lease> leases);

}  // namespace spillcast
