#include "tests/kernels/cpu/fixtures.hpp"

#include <cmath>
#include <cstring>
#include <memory>

#include "kernels/cpu/primitives.hpp"
#include "kernels/cpu/processor.hpp"

namespace spillcast::kernels::cpu {
namespace {

float next_random() {
  static std::uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return static_cast<float>(state >> 8) * 0x1p-23F - 1;
}

}  // namespace

TestMatrix::TestMatrix(Count rows, Count columns, float spread)
    : rows_(rows), columns_(columns), stride_(columns + 3), values_(rows * stride_ - 3, NAN) {
  for (Count row = 0; row < rows; ++row) {
    for (Count column = 0; column < columns; ++column)
      values_[row * stride_ + column] = spread * next_random();
  }
}

void TestMatrix::set_row(Count row, const std::vector<float>& values) {
  std::copy(values.begin(), values.end(), out().row(row));
}

testing::AssertionResult TestMatrix::matches(const std::function<double(Count, Count)>& expected,
                                             double tolerance) const {
  for (Count index = 0; index < std::ssize(values_); ++index) {
    const Count row = index / stride_;
    const Count column = index % stride_;
    const double wanted = column < columns_ ? expected(row, column) : NAN;
    if (column < columns_ ? std::abs(values_[index] - wanted) <= tolerance : std::isnan(values_[index]))
      continue;
    return testing::AssertionFailure()
           << "[" << row << ", " << column << "] is " << values_[index] << ", not " << wanted;
  }
  return testing::AssertionSuccess();
}

bool TestMatrix::same_bits(const TestMatrix& other) const {
  return std::memcmp(static_cast<const void*>(values_.data()), other.values_.data(),
                     values_.size() * sizeof(float)) == 0;
}

TestWeights::TestWeights(Count count, Precision precision)
    : precision_(precision), bytes_(count * bytes_of(precision)) {
  std::vector<float> values(count);
  for (float& value : values) value = next_random();
  narrow(values.data(), count, bytes_.data(), precision);
}

double TestWeights::operator[](Count index) const {
  if (precision_ == Precision::fp32) return reinterpret_cast<const float*>(bytes_.data())[index];
  return value_of(reinterpret_cast<const std::uint16_t*>(bytes_.data())[index], precision_);
}

double value_of(std::uint16_t bits, Precision precision) {
  const int fraction_bits = precision == Precision::fp16 ? 10 : 7;
  const int bias = precision == Precision::fp16 ? 15 : 127;
  const int exponent = (bits & 0x7fff) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const double sign = (bits & 0x8000) != 0 ? -1 : 1;
  if (exponent == 2 * bias + 1) return fraction == 0 ? sign * HUGE_VAL : NAN;
  if (exponent == 0) return sign * std::ldexp(fraction, 1 - bias - fraction_bits);
  return sign * std::ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
}

void run_everywhere(const Kernel& kernel, const std::function<void()>& check) {
  for (const Primitives* primitives : usable_primitives()) {
    SCOPED_TRACE(primitives->name);
    Processor(2, *primitives).run(kernel);
    check();
  }
}

}  // namespace spillcast::kernels::cpu
