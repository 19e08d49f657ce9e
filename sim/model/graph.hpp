#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "sim/model/data_type.hpp"
#include "traces/role.hpp"

namespace spillcast {

using TensorId = std::int32_t;
inline constexpr TensorId no_tensor = -1;

/// What a tensor has one row for.
enum class Rows : std::uint8_t {
  fixed,     // a weight: see `Tensor::rows`
  token,     // each new token, ordered [sequence][token]
  sequence,  // each sequence
  position,  // a KV cache: each held position of each sequence, ordered [position][sequence]
};

constexpr auto names_of(Rows /*tag*/) {
  return name_list("fixed", "token", "sequence", "position");
}

/// The columns of an image's row, ordered [channel][y][x]. All zero where a tensor is no image.
struct ImageShape {
  std::int32_t channels = 0;
  std::int32_t height = 0;
  std::int32_t width = 0;

  bool operator==(const ImageShape&) const = default;
};

/// A row-major matrix. Only weights have a fixed size, so one graph serves every batch and length.
struct Tensor {
  /// Unique. A weight has llama.cpp's name for it: "blk.7.ffn_up_exps.weight".
  std::string name;
  Role role = Role::activation;
  DataType type = types::fp16;
  /// The layer that first uses it.
  std::int32_t layer = 0;
  Rows per = Rows::token;
  std::int64_t columns = 0;
  /// A weight's rows, for one expert: a matrix is [outputs, inputs], and a vector has one row.
  /// For a KV cache, the most positions that it keeps (the sliding window), or 0 for all.
  std::int64_t rows = 0;
  /// Routed experts are stacked: [expert][row][column].
  std::int32_t experts = 1;
  /// A weight's whole size. It can differ from what `type` implies, where the real size is known.
  Bytes bytes = 0;
  /// A weight's name in a Hugging Face checkpoint. "{}" stands for the number of the expert.
  std::string stored_as;
  /// Of one sample, or of one filter of a convolution's weight.
  ImageShape image;

  /// Also true of a weight's gradient, its optimizer states and a batch's statistics: see `role`.
  bool is_weight() const { return per == Rows::fixed; }
  /// Of a weight, with all its experts.
  std::int64_t values() const { return experts * rows * columns; }
  bool operator==(const Tensor&) const = default;
};

/// Some columns of a tensor, so that fused projections and tiles of a large product need no copies.
struct Operand {
  TensorId tensor = no_tensor;
  std::int64_t first_column = 0;
  std::int64_t columns = 0;

  bool operator==(const Operand&) const = default;
};

/// Inputs are listed first, then outputs. x and y have a row per token, or per sequence after `last_token`.
enum class OperationKind : std::uint8_t {
  embed,          // ids -> y: y = scale * weight[id]
  add_positions,  // x -> y: y = x + weight[position + position_offset]
  layer_norm,     // x -> y: over each run of `weight.columns` values; optional bias
  rms_norm,       // x -> y: the same runs, so a weight of one head's width norms head by head
  matmul,         // x -> y: y = x * weight^T + bias
  rotary,         // q, k -> q', k': turns the first `rotary_columns` of each head, as two halves
  attention,      // q, k, v -> y: causal, over `cache` and then k and v, which it appends to `cache`
  activate,       // x -> y: y = f(x), or gate, up -> y: y = f(gate) * up
  add,            // a, b -> y
  route,          // scores -> experts, shares: softmax, then the best `experts_used` for each token
  expert_matmul,  // x, experts -> y: for each chosen expert in turn; x has one part, or one per expert
  mix_experts,    // x, shares -> y: the sum of x's parts, weighted by shares
  last_token,     // x -> y: the last row of each sequence
  argmax,         // logits -> ids: of each sequence's last row; written as the next pass's one new token
  custom,         // -> y: a caller's own kernel reads the weight, a tile at a time; y is a placeholder
  convolve,       // x -> y: the weight has a row for each filter; optional bias
  batch_norm,     // x -> y: channel by channel, with weight and bias; `cache` holds the running statistics
  max_pool,       // x -> y
  average_pool,   // x -> y
  concat,         // a, b, ... -> y: their columns side by side, which for images joins channels
  elementwise,    // a, ... -> y: any other work that only streams its operands; timed, never executed
  // Only in a training graph, whose operands sim/model/training/training_graph.hpp lists.
  take_batch,
  cross_entropy,
  update,
};

constexpr auto names_of(OperationKind /*tag*/) {
  return name_list("embed", "add_positions", "layer_norm", "rms_norm", "matmul", "rotary", "attention",
                   "activate", "add", "route", "expert_matmul", "mix_experts", "last_token", "argmax",
                   "custom", "convolve", "batch_norm", "max_pool", "average_pool", "concat", "elementwise",
                   "take_batch", "cross_entropy", "update");
}

/// An operation's part in a training step. One that is derived from a forward operation keeps its kind.
enum class Duty : std::uint8_t { forward, recompute, backward, weight_gradient, update };

constexpr auto names_of(Duty /*tag*/) {
  return name_list("forward", "recompute", "backward", "weight_gradient", "update");
}

enum class Activation : std::uint8_t { relu, gelu, gelu_tanh, silu };

constexpr auto names_of(Activation /*tag*/) {
  return name_list("relu", "gelu", "gelu_tanh", "silu");
}

/// How a filter or a pool moves along one axis of an image. The output's shape settles the far padding.
struct Stride {
  std::int32_t size = 0;
  std::int32_t step = 0;
  std::int32_t padding = 0;
  std::int32_t dilation = 0;

  bool operator==(const Stride&) const = default;
};

/// The settings of an operation. Each kind reads only its own.
struct Attributes {
  float scale = 1;    // embed: of the result; attention: of the scores
  float epsilon = 0;  // norms
  Activation activation = Activation::relu;
  bool transposed = false;           // matmul: the weight is stored [inputs, outputs], as in GPT-2
  bool normalize_shares = false;     // route: the chosen shares are scaled to sum to one
  std::int32_t position_offset = 0;  // add_positions
  std::int32_t experts_used = 0;     // route, expert_matmul, mix_experts
  std::int32_t rotary_columns = 0;   // rotary
  std::int32_t heads = 0;            // rotary, attention
  std::int32_t kv_heads = 0;
  std::int32_t head_columns = 0;   // of q and k
  std::int32_t value_columns = 0;  // of one head of v
  /// Attention: a token sees this many positions, its own included, or all if 0.
  std::int32_t window = 0;
  /// Latent attention: the width of the compressed row that is cached in place of k and v, or 0.
  std::int32_t latent_columns = 0;
  /// expert_matmul: the shape of the gamma distribution of the experts' popularity, or 0 if all are equal.
  float routing_evenness = 0;
  Stride down;  // convolve, pools
  Stride across;
  std::int32_t groups = 0;      // convolve
  bool counts_padding = false;  // average_pool: padding counts in the divisor

  bool operator==(const Attributes&) const = default;
};

struct Operation {
  /// Unique within its layer: "ffn_up".
  std::string name;
  OperationKind kind = OperationKind::add;
  std::int32_t layer = 0;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
  TensorId weight = no_tensor;
  /// Also the router's bias for `route`, and the sinks for `attention`.
  TensorId bias = no_tensor;
  /// Attention's KV cache: a row is k and then v. Position p lies in slot p modulo the slots held.
  TensorId cache = no_tensor;
  Attributes attributes;
  Duty duty = Duty::forward;
  /// The index of the forward operation that it repeats or differentiates, or -1.
  std::int32_t origin = -1;
  /// It is a pass's first to add to its weights' gradients, so in a step's first pass it overwrites them.
  bool opens_sums = false;

  bool operator==(const Operation&) const = default;
};

/// One forward pass, in the order that it runs. Each activation is written once, by one operation.
/// Layer 0 is the embedding, layers 1 to `blocks` are the decoder blocks, and the last is the head.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Operation> operations;
  std::int32_t blocks = 0;
  /// Token ids: given before the first pass, read by `embed` and written by `argmax`.
  TensorId input = no_tensor;
  TensorId logits = no_tensor;
  /// Radians per position for each pair of `rotary` columns, any rope scaling included.
  std::vector<float> rotary_frequencies;
  /// Why the operations above, though right for sizes and times, would not give this model's numbers
  /// ("ALiBi positions"). Empty where they would.
  std::string not_executable;

  bool trains() const { return !operations.empty() && operations.front().kind == OperationKind::take_batch; }
  bool operator==(const Graph&) const = default;
};

}  // namespace spillcast
