#include "sim/schedule/pack_leases.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace spillcast {
namespace {

bool clash(const Lease& a, const Lease& b) {
  return a.first_step <= b.last_step && b.first_step <= a.last_step && a.offset < b.offset + b.bytes &&
         b.offset < a.offset + a.bytes;
}

/// Largest and then longest first, each at the lowest offset that clashes with nothing, by trying them all.
Bytes packed_by_trial(std::vector<Lease> leases) {
  std::ranges::stable_sort(leases, std::greater{}, [](const Lease& lease) {
    return std::pair{lease.bytes, lease.last_step - lease.first_step};
  });
  Bytes used = 0;
  for (auto lease = leases.begin(); lease != leases.end(); ++lease) {
    while (std::any_of(leases.begin(), lease, [&](const Lease& other) { return clash(*lease, other); }))
      ++lease->offset;
    used = std::max(used, lease->offset + lease->bytes);
  }
  return used;
}

// In order, the second lease pins offset 1, so the third cannot reuse the first one's byte: 1 + 1 + 2.
TEST(PackLeases, TakesTheLargestFirstWhereOrderLeavesAGap) {
  std::vector<Lease> leases{{1, 0, 0}, {1, 0, 1}, {2, 1, 1}};
  EXPECT_EQ(allocate(leases, 0), 4);
  EXPECT_EQ(pack_leases(leases), 3);
}

TEST(PackLeases, NeverClashesAndIsAsTightAsTryingEveryOffset) {
  std::minstd_rand random(1);
  for (int round = 0; round < 100; ++round) {
    std::vector<Lease> leases;
    for (std::int32_t step = 0; std::ssize(leases) <= round / 2; step += static_cast<int>(random() % 3)) {
      const auto life = static_cast<std::int32_t>(random() % (random() % 4 == 0 ? 40 : 4));
      leases.push_back({static_cast<Bytes>(1 + random() % 4), step, step + life});
    }
    const Bytes by_trial = packed_by_trial(leases);
    // Below 50 bytes, one byte is already more than the 2% of waste that is let pass.
    const Bytes in_order = allocate(leases, 0);
    ASSERT_LT(in_order, 50);
    EXPECT_EQ(pack_leases(leases), std::min(in_order, by_trial)) << round;
    for (auto lease = leases.begin(); lease != leases.end(); ++lease) {
      EXPECT_TRUE(std::none_of(leases.begin(), lease, [&](const Lease& other) {
        return clash(*lease, other);
      })) << round;
    }
  }
}

}  // namespace
}  // namespace spillcast
