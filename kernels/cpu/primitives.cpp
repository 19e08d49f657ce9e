#include "kernels/cpu/primitives.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

// Leaves AVX-512, AVX2, NEON and plain C++. Every further target would add as much again to the build.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/primitives.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h compiles this file once per target, and has to come first.
#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillcast::kernels::cpu::HWY_NAMESPACE {
namespace {

#include "kernels/cpu/simd/lanes.hpp"
// These build on lanes.hpp.
#include "kernels/cpu/simd/elementwise.hpp"
#include "kernels/cpu/simd/packed_product.hpp"
#include "kernels/cpu/simd/streamed_product.hpp"
#include "kernels/cpu/simd/training.hpp"
#include "kernels/cpu/simd/unfold.hpp"

constexpr std::string_view target_name = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                         : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                         : HWY_TARGET == HWY_NEON ? "NEON"
                                                                  : "baseline";

const Primitives* primitives() {
  static constexpr Primitives table{.name = target_name,
                                    .panel_columns = panel_columns,
                                    .multiply_streamed = multiply_streamed,
                                    .multiply_packed = multiply_packed,
                                    .widen = widen,
                                    .narrow = narrow,
                                    .add = add,
                                    .multiply = multiply,
                                    .scale = scale,
                                    .standardize = standardize,
                                    .activate = activate,
                                    .turn = turn,
                                    .largest = largest,
                                    .find = find,
                                    .exponentiate = exponentiate,
                                    .multiply_panels = multiply_panels,
                                    .pack_rows = pack_rows,
                                    .unfold = unfold,
                                    .sum = sum,
                                    .sum_of_products = sum_of_products,
                                    .blend = blend,
                                    .pass_positive = pass_positive,
                                    .keep_larger = keep_larger,
                                    .update = update};
  return &table;
}

}  // namespace
}  // namespace spillcast::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillcast::kernels::cpu {

// The compiler's test of the processor stands in for Highway's, whose shared library spends 6 ms calibrating
// a timer whenever a program that links it starts.
std::vector<const Primitives*> usable_primitives() {
  std::vector<const Primitives*> usable;
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    usable.push_back(N_AVX3::primitives());
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
    usable.push_back(N_AVX2::primitives());
  }
#endif
  usable.push_back(HWY_STATIC_DISPATCH(primitives)());
  return usable;
}

const Primitives& best_primitives() {
  static const Primitives& best = *usable_primitives().front();
  return best;
}

}  // namespace spillcast::kernels::cpu
#endif
