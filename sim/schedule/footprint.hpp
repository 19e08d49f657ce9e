#pragma once

#include <array>
#include <vector>

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// What a schedule holds in one memory.
struct Footprint {
  /// Indexed by `Role`.
  std::array<Bytes, names_of(Role{}).size()> roles{};
  /// Windows, and buffers of no role.
  Bytes in_transit = 0;
  /// Room for pages that come and go: the page cache in RAM, managed pages on the GPU.
  Bytes page_room = 0;

  Bytes total() const;
};

/// Indexed by memory. Paged data counts for as much as there is room for.
std::vector<Footprint> footprints(const Schedule& schedule);

/// What is allocated in one memory, for all the ranks that share it. Pages that come and go count only with
/// `with_pages`, and then in full.
Bytes allocated_bytes(const Schedule& schedule, Place place, bool with_pages = false);

/// By how much a footprint passes its memory's capacity, or 0.
Bytes shortfall(const Memory& memory, const Footprint& footprint);

/// The memory of that tier that has least to spare, or `held.size()` where the tier has none.
std::size_t fullest_of(const Schedule& schedule, const std::vector<Footprint>& held, Tier tier);

bool fits(const Schedule& schedule);

/// In one pass of each phase: a measure of the work of writing or simulating it.
std::int64_t steps_of(const Schedule& schedule);

}  // namespace spillcast
