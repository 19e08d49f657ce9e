#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "base/units.hpp"

namespace spillcast {

void prepare_short_lived_heap() {
#ifdef __GLIBC__
  constexpr Bytes huge_page = 2 * mib;
  constexpr Bytes heap = 16 * mib;
  mallopt(M_MMAP_THRESHOLD, 2 * heap);
  mallopt(M_TRIM_THRESHOLD, 4 * heap);
  auto* block = static_cast<char*>(std::malloc(heap));
  if (block == nullptr) return;
  const auto address = reinterpret_cast<std::intptr_t>(block);
  const Bytes lead = round_up(address, huge_page) - address;
  madvise(block + lead, heap - huge_page, MADV_HUGEPAGE);
  std::free(block);
  // Holding on to the small pages before the first huge one makes later allocations start there.
  [[maybe_unused]] static void* const volatile skipped = std::malloc(lead);
#endif
}

}  // namespace spillcast
