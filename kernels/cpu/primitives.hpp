#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernels/cpu/patches.hpp"
#include "kernels/cpu/product.hpp"
#include "kernels/kernel.hpp"

namespace spillcast::kernels::cpu {

struct Blend {
  float shift = 0;
  float factor = 1;
  float other_factor = 0;
  float offset = 0;
};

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

  /// As `multiply_packed`, where the panels are packed already.
  void (*multiply_panels)(const Product& product, const float* packed);
  /// Packs the product's fp32 weights, which are [columns, depth], as rows `first` on of panels `depth` deep.
  void (*pack_rows)(const Product& product, Count first, Count depth, float* packed);
  /// Writes those rows of the patches' matrix, with zeros in the columns that fill up the last panel.
  void (*unfold)(const Patches& patches, const PatchPlaces& places, Range rows, const Unfolded& to);
  float (*sum)(const float* x, Count count);
  /// The sum of (x - x_shift) * (y - y_shift).
  float (*sum_of_products)(const float* x, float x_shift, const float* y, float y_shift, Count count);
  /// y = (x - shift) * factor + other * other_factor + offset. `other` may be null.
  void (*blend)(const float* x, const float* other, const Blend& by, Count count, float* y);
  /// dx = dy where y is above 0, else 0.
  void (*pass_positive)(const float* y, const float* dy, Count count, float* dx);
  /// Where x[first + i * step] is NaN or above values[i], it and its index replace values[i] and places[i].
  void (*keep_larger)(const float* x, std::int32_t first, std::int32_t step, Count count, float* values,
                      std::int32_t* places);
  void (*update)(const Update& kernel, Range values);
};

/// Those that this machine can run, fastest first.
std::vector<const Primitives*> usable_primitives();
const Primitives& best_primitives();

}  // namespace spillcast::kernels::cpu
