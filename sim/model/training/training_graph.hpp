#pragma once

#include "sim/model/graph.hpp"
#include "sim/scenario/job.hpp"

namespace spillcast {

/// What decides a training graph, beside the forward graph.
struct TrainingRecipe {
  Optimizer optimizer = Optimizer::adam;
  /// Of the adapters that alone are trained, or 0 where all weights are.
  std::int64_t lora_rank = 0;
  JobKernels kernels = JobKernels::fused;
  /// Attention saves its whole matrix of scores, whose rows are `tokens` long.
  bool plain_attention = false;
  std::int64_t tokens = 1;
  /// The rows that the loss is averaged over, in all passes of a step.
  std::int64_t loss_rows = 1;
  /// A step has several passes, so that weights' gradients are added to.
  bool accumulates = false;
  /// Ranks that divide each weight's optimizer states and its update among them.
  std::int64_t shards = 1;
  /// A larger weight is updated in pieces, each with states of its own. 0 leaves every weight whole.
  std::int64_t most_update_values = 0;
};

/// One optimizer step: `take_batch`, the forward operations, the loss, the backward operations, and last
/// the updates. Tensors of the forward graph keep their ids.
///
/// A step reads its operation's inputs, weight and bias, and writes its outputs.
/// No operation has a `cache`. A tensor that is both an input and an output is changed in place, and comes
/// last among both. dx is the gradient of x, and has its shape.
///
///   kind              duty             inputs                    weight      outputs
///   take_batch        forward          next x, next labels                   x, labels
///   batch_norm        forward          x, running                both        y, statistics, running
///   batch_norm        recompute        x                         both        y, statistics
///   any other         recompute        as forward, into fresh tensors
///   cross_entropy     forward          logits, labels                        dlogits *, losses
///   convolve, matmul  weight_gradient  dy, x, [dw, db]                       dw, db
///   convolve, matmul  backward         dy                        weight      dx
///   batch_norm        backward         dy, x, statistics, [dw, db]  weight   dx *, dw, db
///   activate (relu)   backward         dy, y                                 dx *
///   max_pool          backward         dy, x                                 dx
///   average_pool      backward         dy                                    dx
///   concat            backward         some columns of dy                    dx
///   add               backward         two gradients of one tensor           their sum *
///   update            update           dw, w, states                         w, states
///
/// - `*`: the range may be that of the first input, as may the result of a forward `activate` or `add`.
/// - [dw, db] are inputs where they are added to. With `opens_sums`, a step's first pass overwrites them
///   all the same. db is left out where there is no bias.
/// - `statistics` is 2 rows of fp32, a column for each channel: the mean and 1 / sqrt(variance + epsilon).
/// - `labels` has an int32 for each row, and `losses` an unscaled fp32. dlogits is multiplied by `scale`.
/// - `states` are none for sgd, the velocity for momentum, and the two moments for adam.
/// - A derived operation has its origin's attributes.
///
/// Graphs that are only timed (transformers, 16-bit weights, eager kernels) have further operands.
Graph training_graph(const Graph& forward, const TrainingRecipe& recipe);

/// Whether the first output may take the room of the first input, if nothing reads that later.
bool may_overwrite_input(const Graph& graph, const Operation& operation);

/// The index of the first operation after the forward pass and its loss.
std::int32_t backward_start(const Graph& graph);
/// The index of the first update.
std::int32_t update_start(const Graph& graph);

}  // namespace spillcast
