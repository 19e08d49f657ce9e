#pragma once

#include "sim/scenario/plan.hpp"

namespace spillcast {

/// Whether the pages are locked in RAM, where the GPU can reach them.
constexpr bool is_pinned(HostMemory backing) {
  return backing == HostMemory::pinned || backing == HostMemory::registered ||
         backing == HostMemory::zero_copy;
}

/// Whether the system may push pages of this kind out of RAM, to the disk.
constexpr bool pages_to_disk(HostMemory backing) {
  return backing == HostMemory::mmap || backing == HostMemory::swap;
}

/// Whether GPU kernels read such RAM where it lies, with no copy.
constexpr bool read_in_place(HostMemory backing) {
  return backing == HostMemory::managed || backing == HostMemory::zero_copy;
}

}  // namespace spillcast
