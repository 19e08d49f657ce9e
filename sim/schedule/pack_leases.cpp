#include "sim/schedule/pack_leases.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

namespace spillcast {
namespace {

Bytes most_live(std::span<const Lease> leases, std::int32_t steps) {
  std::vector<Bytes> changes(steps + 1);
  for (const Lease& lease : leases) {
    changes[lease.first_step] += lease.bytes;
    changes[lease.last_step + 1] -= lease.bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return std::ranges::max(changes);
}

/// A set of addresses. Neighbours are joined, so a stack of leases is passed in one move.
class Addresses {
 public:
  bool empty() const { return runs_.empty(); }

  /// The first place from `offset` on where `bytes` lie outside the set.
  Bytes first_gap(Bytes offset, Bytes bytes) const {
    auto run = std::ranges::upper_bound(runs_, offset, {}, &Run::end);
    for (; run != runs_.end() && run->start < offset + bytes; ++run) offset = run->end;
    return offset;
  }

  /// Returns whether any of them was new.
  bool add(Bytes start, Bytes end) {
    const auto first = std::ranges::lower_bound(runs_, start, {}, &Run::end);
    if (first == runs_.end() || first->start > end) {
      runs_.insert(first, {start, end});
      return true;
    }
    if (first->start <= start && end <= first->end) return false;
    const auto past = std::ranges::upper_bound(first, runs_.end(), end, {}, &Run::start);
    *first = {std::min(start, first->start), std::max(end, std::prev(past)->end)};
    runs_.erase(first + 1, past);
    return true;
  }

 private:
  struct Run {
    Bytes start;
    Bytes end;
  };
  std::vector<Run> runs_;
};

/// The addresses in use over time, as a segment tree whose leaves are the steps. Node n has halves 2n and
/// 2n+1.
class UseOverTime {
 public:
  explicit UseOverTime(std::uint32_t steps) : leaves_(std::bit_ceil(steps)), nodes_(leaves_ + steps) {}

  /// Takes the lowest place that is free for the lease's whole life.
  Bytes place(const Lease& lease) {
    const std::size_t first = leaves_ + lease.first_step;
    const std::size_t last = leaves_ + lease.last_step;
    spanned_.clear();
    for (std::size_t left = first, right = last + 1; left < right; left /= 2, right /= 2) {
      if (left % 2 == 1) spanned_.push_back(left++);
      if (right % 2 == 1) spanned_.push_back(--right);
    }
    taken_.clear();
    for (std::size_t left = first / 2, right = last / 2; left > 0; left /= 2, right /= 2) {
      avoid(nodes_[left].throughout);
      if (right != left) avoid(nodes_[right].throughout);
    }
    for (const std::size_t node : spanned_) avoid(nodes_[node].ever);

    Bytes offset = 0;
    for (Bytes before = -1; std::exchange(before, offset) != offset;) {
      for (const Addresses* addresses : taken_) offset = addresses->first_gap(offset, lease.bytes);
    }
    for (std::size_t node : spanned_) {
      if (node < leaves_) nodes_[node].throughout.add(offset, offset + lease.bytes);
      while (node > 0 && nodes_[node].ever.add(offset, offset + lease.bytes)) node /= 2;
    }
    return offset;
  }

 private:
  struct Node {
    /// By leases that span the node but not its parent.
    Addresses throughout;
    /// By those, and by the leases of the nodes below.
    Addresses ever;
  };

  void avoid(const Addresses& addresses) {
    if (!addresses.empty()) taken_.push_back(&addresses);
  }

  std::size_t leaves_;
  std::vector<Node> nodes_;
  std::vector<std::size_t> spanned_;
  std::vector<const Addresses*> taken_;
};

Bytes largest_first(std::span<Lease> leases, std::int32_t steps) {
  std::vector<Lease*> waiting(leases.size());
  std::ranges::transform(leases, waiting.begin(), [](Lease& lease) { return &lease; });
  std::ranges::stable_sort(waiting, std::greater{}, [](const Lease* lease) {
    return std::pair{lease->bytes, lease->last_step - lease->first_step};
  });
  UseOverTime use(steps);
  Bytes used = 0;
  for (Lease* lease : waiting) {
    lease->offset = use.place(*lease);
    used = std::max(used, lease->offset + lease->bytes);
  }
  return used;
}

}  // namespace

Bytes pack_leases(std::span<Lease> leases) {
  // At worst, the second way takes quadratic time.
  constexpr std::size_t most_leases = 20'000;
  constexpr Bytes tolerable_share = 50;
  const Bytes in_order = allocate(leases, 0);
  if (leases.empty() || leases.size() > most_leases) return in_order;
  const std::int32_t steps = std::ranges::max(leases, {}, &Lease::last_step).last_step + 1;
  if (in_order - most_live(leases, steps) <= in_order / tolerable_share) return in_order;
  std::vector<Lease> trial(leases.begin(), leases.end());
  const Bytes by_size = largest_first(trial, steps);
  if (by_size >= in_order) return in_order;
  std::ranges::copy(trial, leases.begin());
  return by_size;
}

}  // namespace spillcast
