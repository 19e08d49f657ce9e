#include "tests/cuda_double/runtime/memory_map.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>
#include <new>

namespace spillcast::cuda_double {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t pattern_bytes = std::size_t{4} << 20;
const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));

std::size_t round_up(std::size_t bytes, std::size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

std::byte* page_of(const void* address) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(address) / page_bytes * page_bytes);
}

/// The pages of an allocation, with a margin before it and any padding after it.
std::span<std::byte> pages_of(const Region& region) {
  return {page_of(region.start - alignment), region.start + round_up(region.bytes, alignment)};
}

std::byte* map_pages(void* address, std::size_t bytes, int protection, int file = -1) {
  const int flags = MAP_PRIVATE | MAP_NORESERVE | (address ? MAP_FIXED : 0) | (file < 0 ? MAP_ANONYMOUS : 0);
  void* mapped = mmap(address, bytes, protection, flags, file, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<std::byte*>(mapped);
}

int make_poison_file() {
  std::vector<std::byte> pattern(pattern_bytes);
  poison(pattern);
  const int file = memfd_create("poison", MFD_CLOEXEC);
  if (write(file, pattern.data(), pattern_bytes) != pattern_bytes) throw std::bad_alloc();
  return file;
}

void map_poison(std::span<std::byte> pages) {
  for (; pages.size() >= pattern_bytes; pages = pages.subspan(pattern_bytes)) {
    static const int file = make_poison_file();
    map_pages(pages.data(), pattern_bytes, PROT_READ | PROT_WRITE, file);
  }
  if (!pages.empty()) poison({map_pages(pages.data(), pages.size(), PROT_READ | PROT_WRITE), pages.size()});
}

}  // namespace

void poison(std::span<std::byte> bytes) {
  std::memset(bytes.data(), 0xFF, bytes.size());
}

bool is_poison(std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (bytes[0] == std::byte{0xFF} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

bool host_has(const void* address) {
  return msync(page_of(address), 1, MS_ASYNC) == 0;
}

bool host_may_write(const void* address, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::uintptr_t start = std::stoull(line, nullptr, 16);
    const std::uintptr_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    if (start < first + bytes && first < end && line[line.find(' ') + 2] != 'w') return false;
  }
  return true;
}

MemoryKind Region::kind() const {
  if (origin == Origin::device) return MemoryKind::device;
  return origin == Origin::managed ? MemoryKind::managed : MemoryKind::pinned;
}

std::byte* Region::behind(const void* address) const {
  return (origin == Origin::registered_for_kernels ? twin : start) +
         (static_cast<const std::byte*>(address) - start);
}

bool Region::margins_intact() const {
  return twin || (is_poison({start - alignment, alignment}) &&
                  is_poison({start + bytes, round_up(bytes, alignment) - bytes}));
}

std::byte* MemoryMap::reserve(std::size_t bytes) {
  const std::size_t guarded = round_up(bytes, page_bytes) + 2 * page_bytes;
  return reservations_.emplace_back(map_pages(nullptr, guarded, PROT_NONE), guarded).data() + page_bytes;
}

std::byte* MemoryMap::allocate(std::size_t bytes, Origin origin) {
  const std::size_t mapped = round_up(bytes + 2 * alignment, page_bytes);
  const Region region{reserve(mapped) + mapped - round_up(bytes, alignment), bytes, origin};
  map_poison(pages_of(region));
  regions_[region.start] = region;
  return region.start;
}

void MemoryMap::add_registration(void* start, std::size_t bytes, bool read_only) {
  auto* host = static_cast<std::byte*>(start);
  std::byte* device = reserve(bytes + page_bytes) + (host - page_of(host));
  regions_[host] = {host, bytes, Origin::registered, read_only, device};
  regions_[device] = {device, bytes, Origin::registered_for_kernels, read_only, host};
}

void MemoryMap::remove(Region region) {
  regions_.erase(region.start);
  if (region.twin) {
    regions_.erase(region.twin);
  } else {
    map_pages(pages_of(region).data(), pages_of(region).size(), PROT_NONE);
  }
}

void MemoryMap::clear() {
  for (const std::span<std::byte> reservation : reservations_) munmap(reservation.data(), reservation.size());
  reservations_.clear();
  regions_.clear();
}

const Region* MemoryMap::find(const void* address) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const auto next = regions_.upper_bound(byte);
  if (next == regions_.begin()) return nullptr;
  const Region& region = std::prev(next)->second;
  return byte < region.start + region.bytes ? &region : nullptr;
}

bool MemoryMap::overlaps(const void* start, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(start);
  const auto next = regions_.upper_bound(first);
  return find(start) || (next != regions_.end() && next->first < first + bytes);
}

std::size_t MemoryMap::bytes_of(Origin origin) const {
  std::size_t total = 0;
  for (const auto& [start, region] : regions_) total += region.origin == origin ? region.bytes : 0;
  return total;
}

std::vector<std::string> MemoryMap::describe() const {
  constexpr std::array names{"device", "managed", "pinned", "registered"};
  std::vector<std::string> lines;
  for (const auto& [start, region] : regions_) {
    if (region.origin == Origin::registered_for_kernels) continue;
    lines.push_back(std::to_string(region.bytes) + " bytes of " + names[static_cast<int>(region.origin)] +
                    " memory");
  }
  return lines;
}

}  // namespace spillcast::cuda_double
