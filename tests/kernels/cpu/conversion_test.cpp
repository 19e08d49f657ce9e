#include <cmath>

#include "kernels/cpu/primitives.hpp"
#include "tests/kernels/cpu/fixtures.hpp"

namespace spillcast::kernels::cpu {
namespace {

TEST(Conversion, WidensEvery16BitPatternExactly) {
  std::vector<std::uint16_t> patterns(1 << 16);
  for (int bits = 0; bits < 1 << 16; ++bits) patterns[bits] = bits;
  std::vector<float> wide(patterns.size());
  for (const Primitives* simd : usable_primitives()) {
    for (const Precision precision : {Precision::fp16, Precision::bf16}) {
      simd->widen({patterns.data(), precision}, std::ssize(patterns), wide.data());
      for (const std::uint16_t bits : patterns) {
        const double expected = value_of(bits, precision);
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(wide[bits]) : wide[bits] == expected)
            << simd->name << bits;
      }
    }
  }
}

TEST(Conversion, NarrowsToTheNearestWithTiesToEven) {
  for (const auto& [precision, infinity] :
       {std::pair(Precision::fp16, 0x7c00), std::pair(Precision::bf16, 0x7f80)}) {
    std::vector<float> values = {HUGE_VALF, -3.4e38F};
    std::vector<int> expected = {infinity, infinity | 0x8000};
    for (int low = 0; low + 1 < infinity; low += 3) {
      const auto middle = static_cast<float>((value_of(low, precision) + value_of(low + 1, precision)) / 2);
      values.insert(values.end(), {std::nextafter(middle, 0.0F), middle, -std::nextafter(middle, HUGE_VALF)});
      expected.insert(expected.end(), {low, low + low % 2, (low + 1) | 0x8000});
    }
    values.push_back(NAN);
    std::vector<std::uint16_t> narrowed(values.size());
    for (const Primitives* simd : usable_primitives()) {
      simd->narrow(values.data(), std::ssize(values), narrowed.data(), precision);
      for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_EQ(narrowed[i], expected[i]) << simd->name << values[i];
      EXPECT_TRUE(std::isnan(value_of(narrowed.back(), precision)));
    }
  }
}

}  // namespace
}  // namespace spillcast::kernels::cpu
