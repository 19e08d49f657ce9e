#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

using Count = std::int64_t;

inline constexpr Precision precisions[] = {Precision::fp32, Precision::fp16, Precision::bf16};

/// Seeded values in -spread..spread, in rows with a gap of NaN between them.
class TestMatrix {
 public:
  TestMatrix(Count rows, Count columns, float spread = 1);

  Input in() const { return {values_.data(), rows_, columns_, stride_}; }
  Output out() { return {values_.data(), rows_, columns_, stride_}; }
  double at(Count row, Count column) const { return values_[row * stride_ + column]; }
  void set_row(Count row, const std::vector<float>& values);

  /// Also checks that the gaps are untouched.
  testing::AssertionResult matches(const std::function<double(Count row, Count column)>& expected,
                                   double tolerance = 1e-5) const;
  bool same_bits(const TestMatrix& other) const;

 private:
  Count rows_;
  Count columns_;
  Count stride_;
  std::vector<float> values_;
};

/// Seeded values in -1..1, stored in some precision.
class TestWeights {
 public:
  TestWeights(Count count, Precision precision);

  Weights weights() const { return {bytes_.data(), precision_}; }
  void* data() { return bytes_.data(); }
  double operator[](Count index) const;

 private:
  Precision precision_;
  std::vector<char> bytes_;
};

/// The value of a 16-bit pattern, by the definition of its format.
double value_of(std::uint16_t bits, Precision precision);

/// Runs `kernel` with each instruction set that this machine has, and calls `check` after each.
void run_everywhere(const Kernel& kernel, const std::function<void()>& check);

}  // namespace spillcast::kernels::cpu
