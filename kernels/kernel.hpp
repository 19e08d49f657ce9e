#pragma once

#include <cstdint>
#include <variant>

#include "kernels/image_kernels.hpp"
#include "kernels/training_kernels.hpp"

/// The arguments of every operation, shared by `kernels/cpu` and `kernels/cuda`. All pointers address the
/// memory of the processor that runs the kernel. An output overlaps no input, unless the kernel treats each
/// value on its own and the two are the same. Activations are fp32.
namespace spillcast::kernels {

/// y[r] = scale * table[ids[r]]. With no ids, the table holds the gathered rows: y[r] = scale * table[r].
struct Embed {
  const std::int32_t* ids = nullptr;
  Weights table;
  float scale = 1;
  Output y;
};

/// y[r] = x[r] + table[first_row + r % tokens]
struct AddPositions {
  Input x;
  Weights table;
  std::int64_t first_row = 0;
  std::int64_t tokens = 0;
  Output y;
};

/// Normalises each run of `width` columns, then applies a weight and bias of that width.
struct Norm {
  Input x;
  Weights weight;
  Weights bias;
  std::int64_t width = 0;
  float epsilon = 0;
  /// Layer norm if set, RMS norm if not.
  bool centered = false;
  Output y;
};

/// y = x * weight^T + bias. The weight is [y.columns, x.columns], or the reverse if `transposed`.
struct Matmul {
  Input x;
  Weights weight;
  Weights bias;
  bool transposed = false;
  Output y;
};

/// Row r is at position first_position + r % tokens. In each head, column i < rotary_columns / 2 turns with
/// column i + rotary_columns / 2 by position * frequencies[i]; later columns are copied.
struct Rotary {
  Input q;
  Input k;
  const float* frequencies = nullptr;
  std::int64_t head_columns = 0;
  std::int64_t rotary_columns = 0;
  std::int64_t first_position = 0;
  std::int64_t tokens = 0;
  Output turned_q;
  Output turned_k;
};

/// Causal attention for rows ordered [sequence][token]. It reads the `past` earlier positions from the cache
/// and the new ones from k and v, and afterwards appends those to the cache.
struct Attention {
  Input q;
  Input k;
  Input v;
  /// [slot][sequence][k row, then v row]. Position p lies in slot p % slots. Null where none is kept.
  void* cache = nullptr;
  Precision cache_precision = Precision::fp16;
  std::int64_t slots = 0;
  std::int64_t past = 0;
  std::int64_t tokens = 0;
  std::int64_t head_columns = 0;
  /// A token sees this many positions, its own included, or all if 0.
  std::int64_t window = 0;
  float scale = 1;
  Output y;
};

enum class Function : std::uint8_t { relu, gelu, gelu_tanh, silu };

/// y = f(x), times `up` if that has data.
struct Activate {
  Input x;
  Input up;
  Function function = Function::relu;
  Output y;
};

struct Add {
  Input a;
  Input b;
  Output y;
};

/// Softmax over each row, then its `shares.columns` largest, best first; a tie goes to the lower number.
struct Route {
  Input scores;
  bool normalize = false;
  /// Dense, shaped like `shares`.
  std::int32_t* experts = nullptr;
  Output shares;
};

/// Part j of y[r] = (x[r], or its part j if x has `used` parts) * weight[experts[r][j]]^T
struct ExpertMatmul {
  Input x;
  const std::int32_t* experts = nullptr;
  std::int64_t used = 0;
  std::int64_t expert_count = 0;
  /// [expert][y.columns / used][inputs]
  Weights weight;
  std::int64_t inputs = 0;
  /// The weight holds only the experts that `experts` names, in rising order of their numbers.
  bool gathered = false;
  Output y;
};

/// y[r] = the sum over j of shares[r][j] * part j of x[r]
struct MixExperts {
  Input x;
  Input shares;
  Output y;
};

/// y[s] = the last of sequence s's x.rows / y.rows rows
struct LastToken {
  Input x;
  Output y;
};

/// ids[r] = the column of row r's largest value; a tie goes to the lower column.
struct Argmax {
  Input x;
  std::int32_t* ids = nullptr;
};

/// y = x, which joins or parts columns.
struct Assign {
  Input x;
  Output y;
};

using Kernel = std::variant<Embed, AddPositions, Norm, Matmul, Rotary, Attention, Activate, Add, Route,
                            ExpertMatmul, MixExperts, LastToken, Argmax, Assign, Convolve, BatchNorm, Pool,
                            ConvolveInputGradient, ConvolveWeightGradient, MatmulWeightGradient, BiasGradient,
                            BatchNormGradient, PoolGradient, ReluGradient, CrossEntropy, Update>;

}  // namespace spillcast::kernels
