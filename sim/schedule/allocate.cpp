#include "sim/schedule/allocate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <queue>
#include <vector>

namespace spillcast {
namespace {

constexpr Bytes endless = std::numeric_limits<Bytes>::max();

class FreeSpace {
 public:
  /// Takes the first place within [from, limit) that is free.
  std::optional<Bytes> take(Bytes bytes, Bytes from, Bytes limit) {
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      const Bytes start = std::max(gap->start, from);
      if (std::min(gap->end, limit) - start < bytes) continue;
      const Gap before{gap->start, start};
      gap->start = start + bytes;
      if (gap->start == gap->end) gap = gaps_.erase(gap);
      if (before.start < before.end) gaps_.insert(gap, before);
      return start;
    }
    return {};
  }

  void give_back(Bytes start, Bytes bytes) {
    auto next = std::ranges::lower_bound(gaps_, start, {}, &Gap::start);
    if (next->start == start + bytes) {
      next->start = start;
    } else {
      next = gaps_.insert(next, {start, start + bytes});
    }
    if (next != gaps_.begin() && std::prev(next)->end == start) {
      std::prev(next)->end = next->end;
      gaps_.erase(next);
    }
  }

 private:
  struct Gap {
    Bytes start;
    Bytes end;
  };
  std::vector<Gap> gaps_{{0, endless}};
};

/// Laps of equal length keep a short last lap from stalling the start of the next iteration.
double lap_length(double remaining, Bytes ring_bytes) {
  if (ring_bytes == 0) return 0;
  return remaining / std::max(1.0, std::ceil(remaining / static_cast<double>(ring_bytes)));
}

}  // namespace

Bytes allocate(std::span<Lease> leases, Bytes ring_bytes) {
  const auto ends_later = [](const Lease* a, const Lease* b) { return a->last_step > b->last_step; };
  std::priority_queue<const Lease*, std::vector<const Lease*>, decltype(ends_later)> live(ends_later);
  FreeSpace space;
  double remaining = 0;
  for (const Lease& lease : leases) remaining += static_cast<double>(lease.bytes);
  double lap = lap_length(remaining, ring_bytes);
  Bytes cursor = 0;
  Bytes used = 0;
  for (Lease& lease : leases) {
    for (; !live.empty() && live.top()->last_step < lease.first_step; live.pop()) {
      space.give_back(live.top()->offset, live.top()->bytes);
    }
    std::optional<Bytes> offset;
    if (static_cast<double>(cursor) < lap) offset = space.take(lease.bytes, cursor, ring_bytes);
    if (!offset) {
      lap = lap_length(remaining, ring_bytes);
      offset = space.take(lease.bytes, 0, endless);
    }
    lease.offset = *offset;
    cursor = checked_sum(lease.offset, lease.bytes);
    used = std::max(used, cursor);
    remaining -= static_cast<double>(lease.bytes);
    live.push(&lease);
  }
  return used;
}

}  // namespace spillcast
