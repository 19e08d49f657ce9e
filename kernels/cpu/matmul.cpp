#include <algorithm>
#include <array>
#include <bit>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// Each task packs its weights anew, which costs as much as multiplying a few rows by them.
constexpr std::int64_t most_task_rows = 768;

/// How a product's y is cut into tasks. No cut changes the order of any sum.
struct Grid {
  std::int64_t row_parts = 1;
  std::int64_t column_parts = 1;
  std::int64_t column_unit = 1;
};

/// Every task starts with an empty prefetch queue, but the last task's length is time that others idle.
std::int64_t streamed_tasks(const Product& product, std::int64_t threads) {
  constexpr std::int64_t least_weights = 1 << 17;
  constexpr std::int64_t most_weights = 1 << 20;
  const std::int64_t weights = product.columns * product.depth;
  return std::max(divide_up(weights, most_weights), std::min(4 * threads, weights / least_weights));
}

Grid cut(const Product& product, const Workshop& shop) {
  const std::int64_t threads = shop.pool.threads();
  Grid grid{.row_parts = divide_up(product.rows, most_task_rows),
            .column_parts = product.streams() ? streamed_tasks(product, threads)
                                              : divide_up(product.columns, packed_columns),
            .column_unit = product.streams() ? 16 : shop.simd.panel_columns};
  // A whole number of tasks for each thread, unless the work is less than the cost of sharing it.
  constexpr std::int64_t least_shared_terms = 1 << 15;
  if (product.rows * product.columns * product.depth >= least_shared_terms) {
    grid.column_parts = divide_up(grid.column_parts, threads) * threads;
  }
  grid.column_parts =
      std::clamp<std::int64_t>(grid.column_parts, 1, divide_up(product.columns, grid.column_unit));
  return grid;
}

void start_from_bias(const Product& product, Weights bias, const Primitives& simd) {
  for (std::int64_t row = 0; row < product.rows; ++row) {
    if (bias.data != nullptr) {
      simd.widen(bias, product.columns, product.y[row]);
    } else {
      std::fill_n(product.y[row], product.columns, 0.0F);
    }
  }
}

void multiply_in_tiles(const Product& product, Weights bias, Workshop& shop) {
  const Grid grid = cut(product, shop);
  shop.pool.for_each(grid.row_parts * grid.column_parts, [&](std::int64_t task, int thread) {
    const Range rows = even_part(product.rows, grid.row_parts, task / grid.column_parts);
    const Range columns =
        even_part(product.columns, grid.column_parts, task % grid.column_parts, grid.column_unit);
    const Product tile = product.part(rows, columns, {0, product.depth});
    start_from_bias(tile, skip(bias, columns.begin), shop.simd);
    shop.accumulate(tile, thread);
  });
}

/// Transposed weights are sequential in memory only when cut by depth. The slices follow from the depth alone
/// and are added in order, so neither the threads nor the columns change a sum.
void multiply_in_slices(const Product& product, Weights bias, Workshop& shop) {
  constexpr std::int64_t least_depth = 64;
  const std::int64_t slices =
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(product.depth / least_depth, 1, most_slices));
  const std::int64_t passes = divide_up(product.columns, slice_sums / product.rows);
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    const Range columns = even_part(product.columns, passes, pass);
    const auto sums_of = [&](std::int64_t slice) {
      return Rows<float>{&shop.sums_of_slices[slice * slice_sums], columns.size()};
    };
    shop.pool.for_each(slices, [&](std::int64_t slice, int) {
      Product part = product.part({0, product.rows}, columns, even_part(product.depth, slices, slice, 8));
      part.y = sums_of(slice);
      start_from_bias(part, slice == 0 ? skip(bias, columns.begin) : Weights{}, shop.simd);
      shop.simd.multiply_streamed(part);
    });
    for (std::int64_t row = 0; row < product.rows; ++row) {
      float* y = product.y[row] + columns.begin;
      std::copy_n(sums_of(0)[row], columns.size(), y);
      for (std::int64_t slice = 1; slice < slices; ++slice)
        shop.simd.add(y, {sums_of(slice)[row]}, columns.size(), y);
    }
  }
}

/// Sets y to the bias plus the product.
void multiply(const Product& product, Weights bias, Workshop& shop) {
  if (product.rows == 0 || product.columns == 0) return;
  if (product.transposed && product.streams()) return multiply_in_slices(product, bias, shop);
  multiply_in_tiles(product, bias, shop);
}

/// The lowest expert above `previous` that any row names, or `expert_count`.
std::int64_t next_expert(const ExpertMatmul& kernel, std::int64_t previous) {
  std::int64_t next = kernel.expert_count;
  for (std::int64_t choice = 0; choice < kernel.y.rows * kernel.used; ++choice) {
    if (kernel.experts[choice] > previous) next = std::min<std::int64_t>(next, kernel.experts[choice]);
  }
  return next;
}

/// Multiplies all the rows that chose `expert` together, so that its weights are read once.
void multiply_expert(const ExpertMatmul& kernel, std::int64_t expert, std::int64_t place, Workshop& shop) {
  const std::int64_t outputs = kernel.y.columns / kernel.used;
  const std::int64_t x_part_stride = kernel.x.columns == kernel.inputs ? 0 : kernel.inputs;
  std::array<std::int64_t, most_task_rows> x_offsets;
  std::array<std::int64_t, most_task_rows> y_offsets;
  Product product{.x = {kernel.x.data, 0, x_offsets.data()},
                  .weight = skip(kernel.weight, place * outputs * kernel.inputs),
                  .weight_stride = kernel.inputs,
                  .y = {kernel.y.data, 0, y_offsets.data()},
                  .columns = outputs,
                  .depth = kernel.inputs};
  for (std::int64_t row = 0; row < kernel.y.rows; ++row) {
    for (std::int64_t part = 0; part < kernel.used; ++part) {
      if (kernel.experts[row * kernel.used + part] != expert) continue;
      x_offsets[product.rows] = row * kernel.x.stride + part * x_part_stride;
      y_offsets[product.rows] = row * kernel.y.stride + part * outputs;
      if (++product.rows < most_task_rows) continue;
      multiply(product, {}, shop);
      product.rows = 0;
    }
  }
  multiply(product, {}, shop);
}

}  // namespace

void Workshop::accumulate(const Product& product, int thread) {
  if (product.streams()) return simd.multiply_streamed(product);
  const std::int64_t depth_parts = divide_up(product.depth, packed_depth);
  for (std::int64_t column = 0; column < product.columns; column += packed_columns) {
    const Range columns{column, std::min(product.columns, column + packed_columns)};
    for (std::int64_t part = 0; part < depth_parts && !pool.cancelled(); ++part) {
      const Range depth = even_part(product.depth, depth_parts, part, 32);
      simd.multiply_packed(product.part({0, product.rows}, columns, depth), scratch[thread].packed.data());
    }
  }
}

void compute(const Matmul& kernel, Workshop& shop) {
  multiply({.x = {kernel.x.data, kernel.x.stride},
            .weight = kernel.weight,
            .weight_stride = kernel.transposed ? kernel.y.columns : kernel.x.columns,
            .transposed = kernel.transposed,
            .y = {kernel.y.data, kernel.y.stride},
            .rows = kernel.y.rows,
            .columns = kernel.y.columns,
            .depth = kernel.x.columns},
           kernel.bias, shop);
}

void compute(const ExpertMatmul& kernel, Workshop& shop) {
  std::int64_t rank = 0;
  for (std::int64_t expert = next_expert(kernel, -1); expert < kernel.expert_count;
       expert = next_expert(kernel, expert)) {
    multiply_expert(kernel, expert, kernel.gathered ? rank++ : expert, shop);
  }
}

void compute(const MixExperts& kernel, Workshop& shop) {
  shop.for_rows(kernel.y.rows, kernel.x.columns, [&](std::int64_t row) {
    std::fill_n(kernel.y.row(row), kernel.y.columns, 0.0F);
    shop.simd.multiply_streamed({.x = {kernel.shares.row(row)},
                                 .weight = {kernel.x.row(row)},
                                 .weight_stride = kernel.y.columns,
                                 .transposed = true,
                                 .y = {kernel.y.row(row)},
                                 .rows = 1,
                                 .columns = kernel.y.columns,
                                 .depth = kernel.shares.columns});
  });
}

}  // namespace spillcast::kernels::cpu
