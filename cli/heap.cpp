#include "cli/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <thread>

#include "base/units.hpp"

namespace spillcast {

void prepare_short_lived_heap() {
#ifdef __GLIBC__
  constexpr Bytes huge_page = 2 * mib;
  constexpr Bytes heap = 512 * mib;
  // What is freed is kept for the next schedule. A thread's own heap holds 64 MiB, and is kept only if
  // padded.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 2 * heap);
  mallopt(M_TOP_PAD, 64 * mib);
  // A few threads seldom wait for each other, and gain more from sharing the huge pages.
  if (std::thread::hardware_concurrency() <= 4) mallopt(M_ARENA_MAX, 1);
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
