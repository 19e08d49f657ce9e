#include "executor/storage/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <limits>

#include "base/error.hpp"
#include "base/files.hpp"

namespace spillcast {

Pages::Pages(Bytes bytes) : size_(std::max<Bytes>(bytes, 1)) {
  void* mapped = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) {
    throw failure("", "cannot allocate " + format_size(size_) + " of RAM: " + system_message(errno),
                  "Give a smaller --budget.");
  }
  data_ = static_cast<std::byte*>(mapped);
  // Huge pages make direct reads cheaper to set up, and spare the kernels most TLB misses.
  ::madvise(mapped, size_, MADV_HUGEPAGE);
  const Bytes page = ::sysconf(_SC_PAGESIZE);
  for (Bytes offset = 0; offset < size_; offset += page) data_[offset] = std::byte{0};
}

Pages::~Pages() {
  ::munmap(data_, size_);
}

Bytes available_ram() {
  Bytes available = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  std::ifstream memory("/proc/meminfo");
  std::string name;
  for (Bytes kibibytes = 0; memory >> name >> kibibytes;
       memory.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    if (name == "MemAvailable:") available = kibibytes * kib;
  }
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (Bytes limit = 0; std::ifstream(path) >> limit) available = std::min(available, limit);
  }
  return available;
}

}  // namespace spillcast
