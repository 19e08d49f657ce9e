// The kernels that sum over a channel or a row. One block takes each, so no sum is atomic.
#include "kernels/cuda/operations.hpp"
#include "kernels/cuda/reduce.cuh"

namespace spillcast::kernels::cuda {
namespace {

constexpr int most_threads = 1024;
/// A thread is added for each so many values.
constexpr std::int64_t thread_values = 16;

Grid block_each(std::int64_t blocks, std::int64_t values) {
  const std::int64_t threads = divide_up(values, thread_values * warp_lanes) * warp_lanes;
  return {blocks, 1, static_cast<int>(lesser(threads, most_threads)), reduce_shared_bytes};
}

/// The block's channel, through all samples.
struct Channel {
  std::int64_t samples;
  std::int64_t plane;

  __device__ float count() const { return static_cast<float>(samples * plane); }

  /// Calls `body(sample, column)` for this thread's share.
  template <class Body>
  __device__ void each(const Body& body) const {
    for (std::int64_t index = threadIdx.x; index < samples * plane; index += blockDim.x)
      body(index / plane, blockIdx.x * plane + index % plane);
  }

  template <class Term>
  __device__ float sum(const Term& term) const {
    Sum part;
    each([&](std::int64_t sample, std::int64_t column) { part.value += term(sample, column); });
    return reduce_block(part).value;
  }

  __device__ float sum_of(const Input& x) const {
    return sum([&](std::int64_t sample, std::int64_t column) { return x.row(sample)[column]; });
  }

  __device__ float sum_of_products(const Input& x, float x_shift, const Input& y, float y_shift) const {
    return sum([&](std::int64_t sample, std::int64_t column) {
      return (x.row(sample)[column] - x_shift) * (y.row(sample)[column] - y_shift);
    });
  }
};

__global__ void __launch_bounds__(most_threads) batch_norm_kernel(BatchNorm kernel) {
  const Channel channel{kernel.x.rows, kernel.plane};
  const Input& x = kernel.x;
  const unsigned first = blockIdx.x;
  const unsigned second = gridDim.x + blockIdx.x;
  const float count = channel.count();
  const float mean = kernel.training ? channel.sum_of(x) / count : kernel.running[first];
  const float variance =
      kernel.training ? channel.sum_of_products(x, mean, x, mean) / count : kernel.running[second];
  const float inverse = 1 / sqrtf(variance + kernel.epsilon);
  if (threadIdx.x == 0 && kernel.training && kernel.running) {
    kernel.running[first] += kernel.momentum * (mean - kernel.running[first]);
    kernel.running[second] +=
        kernel.momentum * (variance * count / fmaxf(count - 1, 1) - kernel.running[second]);
  }
  if (threadIdx.x == 0 && kernel.statistics) {
    kernel.statistics[first] = mean;
    kernel.statistics[second] = inverse;
  }
  const float factor = inverse * kernel.weight[first];
  const float bias = kernel.bias[first];
  channel.each([&](std::int64_t sample, std::int64_t column) {
    kernel.y.row(sample)[column] = (x.row(sample)[column] - mean) * factor + bias;
  });
}

__global__ void __launch_bounds__(most_threads) batch_norm_gradient_kernel(BatchNormGradient kernel) {
  const Channel channel{kernel.x.rows, kernel.plane};
  const Input& x = kernel.x;
  const float count = channel.count();
  const float mean = kernel.statistics[blockIdx.x];
  const float inverse = kernel.statistics[gridDim.x + blockIdx.x];
  const float of_bias = channel.sum_of(kernel.dy);
  const float of_weight = inverse * channel.sum_of_products(x, mean, kernel.dy, 0);
  if (threadIdx.x == 0) kernel.weight.put(blockIdx.x, of_weight);
  if (threadIdx.x == 0) kernel.bias.put(blockIdx.x, of_bias);
  const float gain = inverse * kernel.scale[blockIdx.x];
  const float slope = inverse * of_weight / count;
  const float offset = of_bias / count;
  channel.each([&](std::int64_t sample, std::int64_t column) {
    kernel.dx.row(sample)[column] =
        gain * (kernel.dy.row(sample)[column] - offset - (x.row(sample)[column] - mean) * slope);
  });
}

__global__ void __launch_bounds__(most_threads) bias_gradient_kernel(BiasGradient kernel) {
  const float sum = Channel{kernel.dy.rows, kernel.plane}.sum_of(kernel.dy);
  if (threadIdx.x == 0) kernel.bias.put(blockIdx.x, sum);
}

__global__ void __launch_bounds__(most_threads) cross_entropy_kernel(CrossEntropy kernel) {
  const float* logits = kernel.logits.row(blockIdx.x);
  const std::int64_t classes = kernel.logits.columns;
  const int label = checked_index(kernel.labels[blockIdx.x], classes);
  const float chosen = logits[label];
  Largest top;
  for (std::int64_t column = threadIdx.x; column < classes; column += blockDim.x)
    top = top.with({logits[column]});
  top = reduce_block(top);
  Sum total;
  for (std::int64_t column = threadIdx.x; column < classes; column += blockDim.x)
    total.value += expf(logits[column] - top.value);
  total = reduce_block(total);
  if (threadIdx.x == 0) kernel.losses[blockIdx.x] = logf(total.value) + (top.value - chosen);
  for (std::int64_t column = threadIdx.x; column < classes; column += blockDim.x) {
    kernel.gradient.row(blockIdx.x)[column] =
        kernel.scale * (expf(logits[column] - top.value) / total.value - (column == label ? 1.0F : 0.0F));
  }
}

Grid channel_blocks(const Input& images, std::int64_t plane) {
  return block_each(images.columns / plane, images.rows * plane);
}

}  // namespace

void enqueue(const BatchNorm& kernel, const Queue& queue) {
  launch("batch norm", batch_norm_kernel, channel_blocks(kernel.x, kernel.plane), queue.stream, kernel);
}

void enqueue(const BatchNormGradient& kernel, const Queue& queue) {
  launch("batch norm gradient", batch_norm_gradient_kernel, channel_blocks(kernel.x, kernel.plane),
         queue.stream, kernel);
}

void enqueue(const BiasGradient& kernel, const Queue& queue) {
  launch("bias gradient", bias_gradient_kernel, channel_blocks(kernel.dy, kernel.plane), queue.stream,
         kernel);
}

void enqueue(const CrossEntropy& kernel, const Queue& queue) {
  launch("cross-entropy", cross_entropy_kernel, block_each(kernel.logits.rows, kernel.logits.columns),
         queue.stream, kernel);
}

}  // namespace spillcast::kernels::cuda
