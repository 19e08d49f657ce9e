#pragma once

#include <functional>

#include "kernels/cuda/owners.hpp"
#include "tests/cuda_double/control.hpp"
#include "tests/support/errors.hpp"

namespace spillcast::cuda_double {

using namespace kernels::cuda;
using testing::ElementsAre;
using testing::IsEmpty;

class CudaDouble : public testing::Test {
 protected:
  static constexpr int seeds = 20;

  void SetUp() override { reset(); }

  /// For how many seeds the program gave the right answer.
  static int count_right(const std::function<bool()>& program) {
    int right = 0;
    for (int seed = 0; seed < seeds; ++seed) {
      reset(seed);
      right += program() ? 1 : 0;
    }
    return right;
  }
};

}  // namespace spillcast::cuda_double
