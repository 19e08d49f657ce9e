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
  // Each list is in the order of offsets. List i has the leases that are live within two spans from the
  // start of span i, which is all that a short lease must look at. The last has all of them.
  const std::int32_t steps = std::ranges::max(leases, {}, &Lease::last_step).last_step + 1;
  constexpr std::int32_t spans = 16;
  const std::int32_t span = steps / spans + 1;
  std::vector<std::vector<Lease>> placed(spans + 1);
  Bytes used = 0;
  for (Lease* lease : waiting) {
    const std::int32_t first = lease->first_step / span;
    const std::int32_t last = lease->last_step / span;
    Bytes offset = 0;
    for (const Lease& other : placed[last <= first + 1 ? first : spans]) {
      if (other.offset >= offset + lease->bytes) break;
      if (other.first_step <= lease->last_step && lease->first_step <= other.last_step)
        offset = std::max(offset, other.offset + other.bytes);
    }
    lease->offset = offset;
    used = std::max(used, offset + lease->bytes);
    const auto enter = [&](std::vector<Lease>& list) {
      list.insert(std::ranges::upper_bound(list, offset, {}, &Lease::offset), *lease);
    };
    for (std::int32_t index = std::max(first - 1, 0); index <= last; ++index) enter(placed[index]);
    enter(placed.back());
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
