#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/cpu/product.hpp"

namespace spillcast::kernels::cpu {

/// Patch i has its tap t at origin + i * step + t * spacing.
struct PatchAxis {
  std::int32_t inputs = 0;
  std::int32_t patches = 0;
  std::int32_t origin = 0;
  std::int32_t step = 1;
  std::int32_t taps = 0;
  std::int32_t spacing = 1;

  static PatchAxis of(const Axis& axis) {
    return {axis.inputs, axis.outputs, -axis.padding, axis.step, axis.taps, axis.dilation};
  }
};

/// Images as the matrix that a convolution multiplies by, which is never held whole. It has a row for each
/// [channel][tap down][tap across] and a column for each [sample][patch down][patch across].
struct Patches {
  /// Only the channels of one group.
  Input images;
  PatchAxis down;
  PatchAxis across;

  std::int64_t image_plane() const { return std::int64_t{down.inputs} * across.inputs; }
  std::int64_t per_sample() const { return std::int64_t{down.patches} * across.patches; }
  std::int64_t taps() const { return std::int64_t{down.taps} * across.taps; }
  std::int64_t rows() const { return images.columns / image_plane() * taps(); }
  std::int64_t columns() const { return images.rows * per_sample(); }
};

/// Where the first taps of some neighbouring columns lie.
struct PatchPlaces {
  static constexpr std::int64_t most = packed_columns;

  PatchPlaces(const Patches& patches, Range columns);

  std::int64_t count = 0;
  /// From the start of `Patches::images`. Places past `count` lie far outside any image.
  std::array<std::int64_t, most> offsets;
  std::array<std::int32_t, most> tops;
  std::array<std::int32_t, most> lefts;
};

/// Room for a block of that matrix: as panels for a packed product, or as plain rows.
struct Unfolded {
  float* data = nullptr;
  std::int64_t row_stride = 0;
  std::int64_t panel_stride = 0;
};

/// Calls `body(sample, part, index)` for each sample's part of some columns, which starts `index` into them.
template <class Body>
void for_samples(Range columns, std::int64_t per_sample, const Body& body) {
  for (std::int64_t column = columns.begin; column < columns.end;) {
    const std::int64_t first = column % per_sample;
    const std::int64_t count = std::min(per_sample - first, columns.end - column);
    body(column / per_sample, Range{first, first + count}, column - columns.begin);
    column += count;
  }
}

}  // namespace spillcast::kernels::cpu
