// Convolutions as packed products. Patches are unfolded a block at a time into a thread's scratch, straight
// in the layout that the product reads, so no image is ever expanded in memory.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

using Count = std::int64_t;

// Panels and sums share `Scratch::packed`, and a strip of the product's x takes `Scratch::scores`.
constexpr Count block_columns = 128;
constexpr Count block_depth = PatchPlaces::most;
constexpr Count block_rows = 192;
constexpr Count strip_rows = 36;
/// The product computes this many rows at once.
constexpr Count row_unit = 6;
static_assert((block_depth + block_rows) * block_columns <= packed_columns * packed_depth);
static_assert((strip_rows + 1) * block_depth <= block_queries * block_keys);

struct Block {
  Block(Scratch& scratch, Count row_count, Count column_count)
      : panels(scratch.packed.data()),
        sums{panels + block_depth * block_columns, block_columns},
        strip(scratch.scores.data()),
        rows(row_count),
        columns(column_count) {
    std::fill_n(sums.data, rows * block_columns, 0.0F);
  }

  /// Adds x times the panels to some rows of the sums.
  void add(Rows<const float> x, Range part, Count depth, const Primitives& simd) const {
    simd.multiply_panels(
        {.x = x, .y = sums.from(part.begin, 0), .rows = part.size(), .columns = columns, .depth = depth},
        panels);
  }

  /// The same for all rows, where `fill(part)` writes each strip of x just before its use.
  template <class Fill>
  void add_strips(Count depth, const Primitives& simd, const Fill& fill) const {
    for (Count row = 0; row < rows; row += strip_rows) {
      const Range part{row, std::min(rows, row + strip_rows)};
      fill(part);
      add({strip, block_depth}, part, depth, simd);
    }
  }

  float* panels;
  Rows<float> sums;
  float* strip;
  Count rows;
  Count columns;
};

/// Calls `body(group, rows, columns, block)` for each block of a product's result. No cut changes a sum.
template <class Body>
void for_blocks(Count groups, Count rows, Count columns, Workshop& shop, const Body& body) {
  if (rows == 0 || columns == 0) return;
  const Count panel = shop.simd.panel_columns;
  const Count column_parts = divide_up(columns, block_columns);
  const Count threads = shop.pool.threads();
  Count row_parts = divide_up(rows, block_rows);
  // A few long tasks must come out even among the threads.
  const auto tasks = [&] { return groups * row_parts * column_parts; };
  while (tasks() < 8 * threads && tasks() % threads != 0 && rows / (row_parts + 1) >= 3 * row_unit)
    ++row_parts;
  shop.pool.for_each(tasks(), [&](Count task, int thread) {
    const Range some_rows = even_part(rows, row_parts, task % row_parts, row_unit);
    const Range some_columns = even_part(columns, column_parts, task / row_parts % column_parts, panel);
    body(task / row_parts / column_parts, some_rows, some_columns,
         Block(shop.scratch[thread], some_rows.size(), some_columns.size()));
  });
}

/// Calls `body(depth)` for even parts of a depth, cut at multiples of `unit` where those are small enough.
template <class Body>
void for_depth(Count depth, Count unit, const Workshop& shop, const Body& body) {
  if (depth == 0) return;
  if (unit > block_depth) unit = 1;
  const Count parts = divide_up(divide_up(depth, unit), block_depth / unit);
  for (Count part = 0; part < parts && !shop.pool.cancelled(); ++part)
    body(even_part(depth, parts, part, unit));
}

Input group_of(const Input& images, Count group, Count groups) {
  const Count columns = images.columns / groups;
  return {images.data + group * columns, images.rows, columns, images.stride};
}

Patches patches_of(const Convolution& shape, const Input& x, Count group) {
  return {group_of(x, group, shape.groups), PatchAxis::of(shape.window.down),
          PatchAxis::of(shape.window.across)};
}

Unfolded as_panels(const Block& block, Range depth, const Primitives& simd) {
  return {block.panels, simd.panel_columns, simd.panel_columns * depth.size()};
}

/// The inputs that leave one remainder by a convolution's step all meet the same taps, so their gradient is
/// a convolution of dy with those taps alone, and no product with zero is computed.
struct Remainder {
  Remainder(const Axis& axis, std::int32_t remainder)
      : first_input(remainder), tap_step(axis.step / std::gcd(axis.step, axis.dilation)) {
    const auto reach = [&] { return remainder + axis.padding - first_tap * axis.dilation; };
    while (first_tap < axis.taps && reach() % axis.step != 0) ++first_tap;
    over_dy = {.inputs = axis.outputs,
               .patches = static_cast<std::int32_t>(divide_up(axis.inputs - remainder, axis.step)),
               .origin = reach() / axis.step,
               .taps = static_cast<std::int32_t>(divide_up(axis.taps - first_tap, tap_step)),
               .spacing = -axis.dilation * tap_step / axis.step};
  }

  std::int32_t first_input;
  std::int32_t tap_step;
  std::int32_t first_tap = 0;
  PatchAxis over_dy;
};

/// Writes the weights as a row for each channel, with the columns `depth` of [filter][tap].
void copy_by_channel(const float* weight, const Convolution& shape, const Remainder& down,
                     const Remainder& across, Range channels, Range depth, float* strip) {
  const Count taps = Count{down.over_dy.taps} * across.over_dy.taps;
  const Count all_taps = shape.window.taps();
  const Count filter_values = shape.filter_values();
  weight += channels.begin * all_taps;
  if (constexpr Count usual = 9; taps == usual && all_taps == usual) {
    for (Count column = 0; column < depth.size(); column += usual) {
      const float* from = weight + (depth.begin + column) / usual * filter_values;
      for (Count row = 0; row < channels.size(); ++row)
        std::memcpy(strip + row * block_depth + column, from + row * usual, usual * sizeof(float));
    }
    return;
  }
  for (Count start = 0; start < std::min(taps, depth.size()); ++start) {
    const Count tap = (depth.begin + start) % taps;
    Count at = (depth.begin + start) / taps * filter_values +
               (down.first_tap + tap / across.over_dy.taps * down.tap_step) * shape.window.across.taps +
               across.first_tap + tap % across.over_dy.taps * across.tap_step;
    for (Count column = start; column < depth.size(); column += taps, at += filter_values) {
      for (Count row = 0; row < channels.size(); ++row)
        strip[row * block_depth + column] = weight[at + row * all_taps];
    }
  }
}

/// Puts a block's sums in their places among the inputs of some channels.
void scatter(const Block& block, Range columns, const Window& window, const Remainder& down,
             const Remainder& across, const Output& dx) {
  const Count width = across.over_dy.patches;
  for_samples(columns, down.over_dy.patches * width, [&](Count sample, Range part, Count index) {
    if (window.down.step == 1 && window.across.step == 1) {
      for (Count row = 0; row < block.rows; ++row)
        std::copy_n(block.sums[row] + index, part.size(),
                    dx.row(sample) + row * window.input_plane() + part.begin);
      return;
    }
    for_samples(part, width, [&](Count line, Range run, Count in_part) {
      float* to = dx.row(sample) + (down.first_input + line * window.down.step) * window.across.inputs +
                  across.first_input + run.begin * window.across.step;
      for (Count row = 0; row < block.rows; ++row) {
        const float* from = block.sums[row] + index + in_part;
        for (Count i = 0; i < run.size(); ++i)
          to[row * window.input_plane() + i * window.across.step] = from[i];
      }
    });
  });
}

void input_gradient(const ConvolveInputGradient& kernel, const Remainder& down, const Remainder& across,
                    Workshop& shop) {
  const Convolution& shape = kernel.shape;
  const Count all_columns = Patches{kernel.dy, down.over_dy, across.over_dy}.columns();
  for_blocks(shape.groups, shape.channels, all_columns, shop,
             [&](Count group, Range channels, Range columns, const Block& block) {
               const Patches patches{group_of(kernel.dy, group, shape.groups), down.over_dy, across.over_dy};
               const PatchPlaces places(patches, columns);
               const float* weight = kernel.weight + group * shape.filters * shape.filter_values();
               for_depth(patches.rows(), patches.taps(), shop, [&](Range depth) {
                 shop.simd.unfold(patches, places, depth, as_panels(block, depth, shop.simd));
                 block.add_strips(depth.size(), shop.simd, [&](Range part) {
                   copy_by_channel(weight, shape, down, across,
                                   {channels.begin + part.begin, channels.begin + part.end}, depth,
                                   block.strip);
                 });
               });
               Output dx = kernel.dx;
               dx.data += (group * shape.channels + channels.begin) * shape.window.input_plane();
               scatter(block, columns, shape.window, down, across, dx);
             });
}

}  // namespace

PatchPlaces::PatchPlaces(const Patches& patches, Range columns) : count(columns.size()) {
  for_samples(columns, patches.per_sample(), [&](Count sample, Range part, Count index) {
    for_samples(part, patches.across.patches, [&](Count line, Range run, Count in_part) {
      const Count top = patches.down.origin + line * patches.down.step;
      for (Count i = 0; i < run.size(); ++i) {
        const Count left = patches.across.origin + (run.begin + i) * patches.across.step;
        offsets[index + in_part + i] = sample * patches.images.stride + top * patches.across.inputs + left;
        tops[index + in_part + i] = static_cast<std::int32_t>(top);
        lefts[index + in_part + i] = static_cast<std::int32_t>(left);
      }
    });
  });
  for (Count index = count; index < most; ++index) {
    offsets[index] = offsets[index - 1] + patches.across.step;
    tops[index] = lefts[index] = -(1 << 30);
  }
}

// y[filter][column] = weight[filter][row] * patches[row][column]
void compute(const Convolve& kernel, Workshop& shop) {
  const Convolution& shape = kernel.shape;
  const Count plane = shape.window.output_plane();
  for_blocks(shape.groups, shape.filters, kernel.y.rows * plane, shop,
             [&](Count group, Range filters, Range columns, const Block& block) {
               const Patches patches = patches_of(shape, kernel.x, group);
               const PatchPlaces places(patches, columns);
               const Count first = group * shape.filters + filters.begin;
               const Rows<const float> weight{kernel.weight, shape.filter_values()};
               for_depth(patches.rows(), patches.taps(), shop, [&](Range depth) {
                 shop.simd.unfold(patches, places, depth, as_panels(block, depth, shop.simd));
                 block.add(weight.from(first, depth.begin), {0, block.rows}, depth.size(), shop.simd);
               });
               for_samples(columns, plane, [&](Count sample, Range part, Count index) {
                 for (Count row = 0; row < block.rows; ++row) {
                   shop.simd.blend(block.sums[row] + index, nullptr,
                                   {.offset = kernel.bias != nullptr ? kernel.bias[first + row] : 0},
                                   part.size(), kernel.y.row(sample) + (first + row) * plane + part.begin);
                 }
               });
             });
}

void compute(const ConvolveInputGradient& kernel, Workshop& shop) {
  const auto& [down, across] = kernel.shape.window;
  for (std::int32_t y = 0; y < std::min(down.step, down.inputs); ++y) {
    for (std::int32_t x = 0; x < std::min(across.step, across.inputs); ++x)
      input_gradient(kernel, {down, y}, {across, x}, shop);
  }
}

// The transpose: gradient[row][filter] = patches[row][column] * dy[filter][column]
void compute(const ConvolveWeightGradient& kernel, Workshop& shop) {
  const Convolution& shape = kernel.shape;
  const Count plane = shape.window.output_plane();
  for_blocks(shape.groups, shape.filter_values(), shape.filters, shop,
             [&](Count group, Range rows, Range filters, const Block& block) {
               const Patches patches = patches_of(shape, kernel.x, group);
               const Count first = group * shape.filters + filters.begin;
               for_depth(patches.columns(), 16, shop, [&](Range depth) {
                 for_samples(depth, plane, [&](Count sample, Range part, Count index) {
                   shop.simd.pack_rows({.weight = {kernel.dy.row(sample) + first * plane + part.begin},
                                        .weight_stride = plane,
                                        .columns = block.columns,
                                        .depth = part.size()},
                                       index, depth.size(), block.panels);
                 });
                 const PatchPlaces places(patches, depth);
                 block.add_strips(depth.size(), shop.simd, [&](Range part) {
                   shop.simd.unfold(patches, places, {rows.begin + part.begin, rows.begin + part.end},
                                    {block.strip, block_depth, shop.simd.panel_columns});
                 });
               });
               // Sixteen rows at a time fill whole cache lines of the gradient.
               for (Count start = 0; start < block.rows; start += 16) {
                 for (Count filter = 0; filter < block.columns; ++filter) {
                   const Count at = (first + filter) * shape.filter_values() + rows.begin;
                   for (Count row = start; row < std::min(block.rows, start + 16); ++row)
                     kernel.weight.put(at + row, block.sums[row][filter]);
                 }
               }
             });
}

}  // namespace spillcast::kernels::cpu
