#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/cpu/product.hpp"
#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

/// The single-threaded vector loops that kernels are built from, compiled once per instruction set.
/// An element's result never depends on its place in a vector, so work can be cut anywhere.
struct Primitives {
  using Count = std::int64_t;

  std::string_view name;
  /// The columns that a packed product computes at once.
  Count panel_columns;

  /// For a product that `streams`.
  void (*multiply_streamed)(const Product& product);
  /// For at most `packed_columns` by `packed_depth` weights, which it widens into `packed`.
  void (*multiply_packed)(const Product& product, float* packed);

  void (*widen)(Weights from, Count count, float* to);
  void (*narrow)(const float* from, Count count, void* to, Precision precision);
  /// In these three, y may be x.
  void (*add)(const float* x, Weights other, Count count, float* y);
  void (*multiply)(const float* x, Weights other, Count count, float* y);
  void (*scale)(const float* x, float factor, Count count, float* y);
  /// y = x, less its mean if `centered`, over the root of its mean square plus epsilon.
  void (*standardize)(const float* x, Count count, float epsilon, bool centered, float* y);
  void (*activate)(const float* x, Function function, Count count, float* y);
  /// Turns the pairs (x[i], x[i + gap]).
  void (*turn)(const float* x, Count gap, const float* cosines, const float* sines, Count count, float* y);
  /// Ignores NaN. Minus infinity if nothing is left.
  float (*largest)(const float* x, Count count);
  /// The first index that holds `value`, or `count`.
  Count (*find)(const float* x, Count count, float value);
  /// x = exp((x - shift) * factor), for exponents up to 0. Returns the sum.
  float (*exponentiate)(float* x, Count count, float shift, float factor);
};

/// Those that this machine can run, fastest first.
std::vector<const Primitives*> usable_primitives();
const Primitives& best_primitives();

}  // namespace spillcast::kernels::cpu
