// The loss, the optimizers, and the gradients of dense layers and ReLU.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {

using Count = std::int64_t;

void compute(const MatmulWeightGradient& kernel, Workshop& shop) {
  const Count inputs = kernel.x.columns;
  const Count tasks = divide_up(kernel.dy.columns, block_queries);
  shop.pool.for_each(tasks, [&](Count task, int thread) {
    const Range rows = even_part(kernel.dy.columns, tasks, task);
    float* gradient = kernel.weight.data + rows.begin * inputs;
    if (!kernel.weight.adds) std::fill_n(gradient, rows.size() * inputs, 0.0F);
    float* transposed = shop.scratch[thread].scores.data();
    for (Count first = 0; first < kernel.dy.rows; first += block_keys) {
      const Count samples = std::min(block_keys, kernel.dy.rows - first);
      for (Count sample = 0; sample < samples; ++sample) {
        for (Count row = 0; row < rows.size(); ++row)
          transposed[row * samples + sample] = kernel.dy.row(first + sample)[rows.begin + row];
      }
      shop.accumulate({.x = {transposed, samples},
                       .weight = {kernel.x.row(first)},
                       .weight_stride = kernel.x.stride,
                       .transposed = true,
                       .y = {gradient, inputs},
                       .rows = rows.size(),
                       .columns = inputs,
                       .depth = samples},
                      thread);
    }
  });
}

void compute(const ReluGradient& kernel, Workshop& shop) {
  const Output dx = kernel.dx;
  shop.for_rows(dx.rows, dx.columns, [&](Count row) {
    shop.simd.pass_positive(kernel.y.row(row), kernel.dy.row(row), dx.columns, dx.row(row));
  });
}

void compute(const CrossEntropy& kernel, Workshop& shop) {
  const Count classes = kernel.logits.columns;
  shop.for_rows(kernel.logits.rows, 16 * classes, [&](Count row) {
    const float* logits = kernel.logits.row(row);
    const double top = shop.simd.largest(logits, classes);
    double total = 0;
    for (Count column = 0; column < classes; ++column) total += std::exp(logits[column] - top);
    const std::int32_t label = kernel.labels[row];
    kernel.losses[row] = static_cast<float>(std::log(total) + top - logits[label]);
    for (Count column = 0; column < classes; ++column) {
      const double share = std::exp(logits[column] - top) / total;
      kernel.gradient.row(row)[column] =
          static_cast<float>(kernel.scale * (share - (column == label ? 1 : 0)));
    }
  });
}

void compute(const Update& kernel, Workshop& shop) {
  constexpr Count task_values = 32768;
  shop.pool.for_each(divide_up(kernel.count, task_values), [&](Count task, int) {
    shop.simd.update(kernel, {task * task_values, std::min(kernel.count, (task + 1) * task_values)});
  });
}

}  // namespace spillcast::kernels::cpu
