#include "sim/policies/training/held_bytes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace spillcast {
namespace {

TEST(HeldBytes, AgreesWithAPlainList) {
  std::vector<Bytes> plain(700, 1000);
  HeldBytes held(plain);
  std::minstd_rand random(1);
  const auto any = [&](int count) { return static_cast<std::int32_t>(random() % count); };
  for (int round = 0; round < 300; ++round) {
    const std::int32_t begin = any(700);
    const std::int32_t end = begin + any(701 - begin);
    const Bytes level = plain[any(700)];
    const auto above = [&](Bytes bytes) { return bytes > level; };
    ASSERT_EQ(held.first_above(begin, end, level),
              std::find_if(plain.begin() + begin, plain.begin() + end, above) - plain.begin());
    ASSERT_EQ(held.past_last_above(begin, end, level),
              plain.rend() - std::find_if(plain.rend() - end, plain.rend() - begin, above));
    const Bytes change = any(7) - 3;
    held.add(begin, end, change);
    for (std::int32_t index = begin; index < end; ++index) plain[index] += change;
    ASSERT_EQ(held.peak(), std::ranges::max(plain));
  }
}

}  // namespace
}  // namespace spillcast
