#include "base/parallel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace spillcast {
namespace {

TEST(Parallel, LoopsWithinLoopsVisitEachIndexOnce) {
  std::vector<int> visits(35);
  for_each_index(5, [&](std::size_t row) {
    for_each_index(7, [&](std::size_t column) { ++visits[7 * row + column]; });
  });
  EXPECT_EQ(std::ranges::count(visits, 1), 35);
}

TEST(Parallel, AnInnerLoopsExceptionReachesTheCaller) {
  const auto fail_at_three = [](std::size_t index) {
    if (index == 3) throw std::out_of_range("three");
  };
  EXPECT_THROW(for_each_index(4, [&](std::size_t /*outer*/) { for_each_index(6, fail_at_three); }),
               std::out_of_range);
}

}  // namespace
}  // namespace spillcast
