// The kernels that sum over a channel. One thread takes a whole channel, and adds its planes up in fp64.
#include <algorithm>
#include <cmath>

#include "kernels/cpu/workshop.hpp"

namespace spillcast::kernels::cpu {
namespace {

using Count = std::int64_t;

/// A row for each sample.
template <class Element>
Matrix<Element> channel_of(const Matrix<Element>& images, Count channel, Count plane) {
  return {images.data + channel * plane, images.rows, plane, images.stride};
}

template <class Body>
void for_channels(const Input& images, Count plane, Workshop& shop, const Body& body) {
  shop.for_rows(images.columns / plane, images.rows * plane, body);
}

double sum_of(const Input& x, const Primitives& simd) {
  double sum = 0;
  for (Count row = 0; row < x.rows; ++row) sum += simd.sum(x.row(row), x.columns);
  return sum;
}

double sum_of_products(const Input& x, float x_shift, const Input& y, float y_shift, const Primitives& simd) {
  double sum = 0;
  for (Count row = 0; row < x.rows; ++row)
    sum += simd.sum_of_products(x.row(row), x_shift, y.row(row), y_shift, x.columns);
  return sum;
}

struct Moments {
  float mean;
  double variance;

  float inverse_deviation(float epsilon) const {
    return static_cast<float>(1 / std::sqrt(variance + epsilon));
  }
};

Moments moments_of(const Input& x, const Primitives& simd) {
  const auto count = static_cast<double>(x.rows * x.columns);
  const auto mean = static_cast<float>(sum_of(x, simd) / count);
  return {mean, sum_of_products(x, mean, x, mean, simd) / count};
}

}  // namespace

void compute(const BatchNorm& kernel, Workshop& shop) {
  const Count channels = kernel.x.columns / kernel.plane;
  const auto count = static_cast<double>(kernel.x.rows * kernel.plane);
  for_channels(kernel.x, kernel.plane, shop, [&](Count channel) {
    const Input x = channel_of(kernel.x, channel, kernel.plane);
    const Output y = channel_of(kernel.y, channel, kernel.plane);
    const Moments moments = kernel.training
                                ? moments_of(x, shop.simd)
                                : Moments{kernel.running[channel], kernel.running[channels + channel]};
    const float inverse = moments.inverse_deviation(kernel.epsilon);
    if (kernel.training && kernel.running != nullptr) {
      const auto unbiased = static_cast<float>(moments.variance * count / std::max(count - 1, 1.0));
      kernel.running[channel] += kernel.momentum * (moments.mean - kernel.running[channel]);
      kernel.running[channels + channel] += kernel.momentum * (unbiased - kernel.running[channels + channel]);
    }
    if (kernel.statistics != nullptr) {
      kernel.statistics[channel] = moments.mean;
      kernel.statistics[channels + channel] = inverse;
    }
    const Blend by{
        .shift = moments.mean, .factor = inverse * kernel.weight[channel], .offset = kernel.bias[channel]};
    for (Count row = 0; row < x.rows; ++row) shop.simd.blend(x.row(row), nullptr, by, x.columns, y.row(row));
  });
}

void compute(const BatchNormGradient& kernel, Workshop& shop) {
  const Count channels = kernel.x.columns / kernel.plane;
  const auto count = static_cast<double>(kernel.x.rows * kernel.plane);
  for_channels(kernel.x, kernel.plane, shop, [&](Count channel) {
    const Input x = channel_of(kernel.x, channel, kernel.plane);
    const Input dy = channel_of(kernel.dy, channel, kernel.plane);
    const float mean = kernel.statistics[channel];
    const double inverse = kernel.statistics[channels + channel];
    const double of_bias = sum_of(dy, shop.simd);
    const double of_weight = inverse * sum_of_products(x, mean, dy, 0, shop.simd);
    kernel.weight.put(channel, static_cast<float>(of_weight));
    kernel.bias.put(channel, static_cast<float>(of_bias));
    const double gain = inverse * kernel.scale[channel];
    const Blend by{.shift = mean,
                   .factor = static_cast<float>(-gain * inverse * of_weight / count),
                   .other_factor = static_cast<float>(gain),
                   .offset = static_cast<float>(-gain * of_bias / count)};
    const Output dx = channel_of(kernel.dx, channel, kernel.plane);
    for (Count row = 0; row < x.rows; ++row)
      shop.simd.blend(x.row(row), dy.row(row), by, x.columns, dx.row(row));
  });
}

void compute(const BiasGradient& kernel, Workshop& shop) {
  for_channels(kernel.dy, kernel.plane, shop, [&](Count channel) {
    kernel.bias.put(channel,
                    static_cast<float>(sum_of(channel_of(kernel.dy, channel, kernel.plane), shop.simd)));
  });
}

}  // namespace spillcast::kernels::cpu
