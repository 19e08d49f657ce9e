#pragma once

#include "kernels/image_kernels.hpp"

/// The backward pass and the optimizers. dy is the loss's gradient by a forward kernel's y, and dx by its x.
/// Every sum has an order that follows from the shapes alone, so results repeat bit for bit.
namespace spillcast::kernels {

/// Where the gradient of some weights goes.
struct Gradient {
  float* data = nullptr;
  /// To what an earlier micro-batch left there.
  bool adds = false;

  constexpr void put(std::int64_t index, float value) const {
    data[index] = adds ? data[index] + value : value;
  }
};

struct ConvolveInputGradient {
  Convolution shape;
  Input dy;
  const float* weight = nullptr;
  Output dx;
};

struct ConvolveWeightGradient {
  Convolution shape;
  Input x;
  Input dy;
  Gradient weight;
};

/// weight = dy^T * x. The two change places for a transposed weight. The gradient by x is a `Matmul`.
struct MatmulWeightGradient {
  Input x;
  Input dy;
  Gradient weight;
};

/// The sum of each channel of dy, over all rows.
struct BiasGradient {
  Input dy;
  std::int64_t plane = 1;
  Gradient bias;
};

struct BatchNormGradient {
  Input x;
  Input dy;
  std::int64_t plane = 1;
  const float* scale = nullptr;
  /// As `BatchNorm` kept them.
  const float* statistics = nullptr;
  Gradient weight;
  Gradient bias;
  Output dx;
};

struct PoolGradient {
  Window window;
  Pooling pooling = Pooling::max;
  /// For `max`, which finds each window's largest value again.
  Input x;
  Input dy;
  Output dx;
};

/// dx = dy where y is above 0, else 0. The forward kernel's x serves as y too.
struct ReluGradient {
  Input y;
  Input dy;
  Output dx;
};

/// losses[r] = -log(softmax(logits[r])[labels[r]]), and gradient = scale * that loss's gradient by the
/// logits.
struct CrossEntropy {
  Input logits;
  const std::int32_t* labels = nullptr;
  float scale = 1;
  float* losses = nullptr;
  Output gradient;
};

/// One step of PyTorch's SGD or Adam, with no weight decay. It is Adam with both moments, SGD with momentum
/// with only the first, and plain SGD with neither.
struct Update {
  std::int64_t count = 0;
  const float* gradient = nullptr;
  float* weight = nullptr;
  float* first_moment = nullptr;
  float* second_moment = nullptr;
  /// Adam's includes the first moment's correction.
  float rate = 0;
  float first_decay = 0.9F;
  /// One less the second moment's decay, which fp32 would hold too coarsely.
  float second_gain = 0.001F;
  /// 1 / sqrt(1 - second decay ^ step)
  float second_correction = 1;
  float epsilon = 1e-8F;
};

}  // namespace spillcast::kernels
