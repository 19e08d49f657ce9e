#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tests/cuda_double/reports.hpp"

namespace spillcast::cuda_double {

/// All bits set: NaN in every floating-point format, and -1 as an index.
void poison(std::span<std::byte> bytes);
bool is_poison(std::span<const std::byte> bytes);

/// Whether the process has anything mapped there, and whether it may write all of a range.
bool host_has(const void* address);
bool host_may_write(const void* address, std::size_t bytes);

enum class Origin : std::uint8_t { device, managed, pinned, registered, registered_for_kernels };

struct Region {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
  Origin origin = Origin::device;
  bool read_only = false;
  /// Registered memory has two addresses, the host's and the kernels'. Each region names the other's start.
  std::byte* twin = nullptr;

  MemoryKind kind() const;
  bool kernels_reach() const { return origin != Origin::registered; }
  /// Where the bytes behind an address of this region really are.
  std::byte* behind(const void* address) const;
  /// Whether the bytes just outside an allocation are untouched.
  bool margins_intact() const;
};

/// The memory that CUDA knows of. Allocations are poisoned, and lie between pages that fault.
class MemoryMap {
 public:
  /// Aligned to 256 bytes and no more. Large ones take RAM only where they are written.
  std::byte* allocate(std::size_t bytes, Origin origin);
  void add_registration(void* start, std::size_t bytes, bool read_only);
  /// Its addresses are not used again before `clear`.
  void remove(Region region);
  void clear();

  /// Null for pageable memory.
  const Region* find(const void* address) const;
  bool overlaps(const void* start, std::size_t bytes) const;
  std::size_t bytes_of(Origin origin) const;
  std::vector<std::string> describe() const;

 private:
  std::byte* reserve(std::size_t bytes);

  std::map<const std::byte*, Region> regions_;
  std::vector<std::span<std::byte>> reservations_;
};

}  // namespace spillcast::cuda_double
