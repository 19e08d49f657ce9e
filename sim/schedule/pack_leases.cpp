#include "sim/schedule/pack_leases.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace spillcast {
namespace {

Bytes most_live(std::span<const Lease> leases) {
  std::vector<Bytes> changes(std::ranges::max(leases, {}, &Lease::last_step).last_step + 2);
  for (const Lease& lease : leases) {
    changes[lease.first_step] += lease.bytes;
    changes[lease.last_step + 1] -= lease.bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

/// Each takes the lowest place that is free for its whole life.
Bytes largest_first(std::span<Lease> leases) {
  std::vector<Lease*> waiting(leases.size());
  std::ranges::transform(leases, waiting.begin(), [](Lease& lease) { return &lease; });
  std::ranges::stable_sort(waiting, std::greater{}, [](const Lease* lease) {
    return std::pair{lease->bytes, lease->last_step - lease->first_step};
  });
  std::vector<Lease> placed;  // by offset
  placed.reserve(leases.size());
  Bytes used = 0;
  for (Lease* lease : waiting) {
    Bytes offset = 0;
    for (const Lease& other : placed) {
      if (other.offset >= offset + lease->bytes) break;
      if (other.first_step <= lease->last_step && lease->first_step <= other.last_step)
        offset = std::max(offset, other.offset + other.bytes);
    }
    lease->offset = offset;
    used = std::max(used, offset + lease->bytes);
    placed.insert(std::ranges::upper_bound(placed, offset, {}, &Lease::offset), *lease);
  }
  return used;
}

}  // namespace

Bytes pack_leases(std::span<Lease> leases) {
  // The second way takes quadratic time.
  constexpr std::size_t most_leases = 20'000;
  constexpr Bytes tolerable_share = 50;
  const Bytes in_order = allocate(leases, 0);
  if (leases.empty() || leases.size() > most_leases ||
      in_order - most_live(leases) <= in_order / tolerable_share)
    return in_order;
  std::vector<Lease> trial(leases.begin(), leases.end());
  const Bytes by_size = largest_first(trial);
  if (by_size >= in_order) return in_order;
  std::ranges::copy(trial, leases.begin());
  return by_size;
}

}  // namespace spillcast
