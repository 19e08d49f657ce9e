#include "tests/kernels/convolutions.hpp"
#include "tests/kernels/cuda/twins.hpp"

namespace spillcast::kernels::cuda {
namespace {

float* values(Operands& make, std::int64_t count) {
  return static_cast<float*>(make.cache(count, Precision::fp32));
}

TEST_F(CudaKernels, ConvolutionsAndTheirGradients) {
  for (const Convolution& shape : tested_convolutions()) {
    const std::int64_t inputs = shape.groups * shape.channels * shape.window.input_plane();
    const std::int64_t filters = shape.groups * shape.filters;
    const std::int64_t outputs = filters * shape.window.output_plane();
    const std::int64_t weights = filters * shape.filter_values();
    expect_twins(Layout::misaligned, [&](Operands& make) {
      return Convolve{shape, make.input(2, inputs), values(make, weights), values(make, filters),
                      make.output(2, outputs)};
    });
    expect_twins(Layout::misaligned, [&](Operands& make) {
      return ConvolveInputGradient{shape, make.input(2, outputs), values(make, weights),
                                   make.output(2, inputs)};
    });
    expect_twins(Layout::misaligned, [&](Operands& make) {
      return ConvolveWeightGradient{
          shape, make.input(2, inputs), make.input(2, outputs), {values(make, weights), filters % 2 == 0}};
    });
  }
}

TEST_F(CudaKernels, PoolsAndTheirGradients) {
  const Window window{axis_of(7, 3, 2, 1), {8, 5, 3, 2, 1, 1}};
  const std::int64_t inputs = 3 * window.input_plane();
  const std::int64_t outputs = 3 * window.output_plane();
  for (const Pooling pooling : {Pooling::max, Pooling::average, Pooling::average_with_padding}) {
    expect_twins([&](Operands& make) {
      return Pool{window, pooling, make.input(2, inputs), make.output(2, outputs)};
    });
    expect_twins([&](Operands& make) {
      return PoolGradient{window, pooling, make.input(2, inputs), make.input(2, outputs),
                          make.output(2, inputs)};
    });
  }
}

TEST_F(CudaKernels, BatchNormAndItsGradient) {
  for (const std::int64_t plane : {1, 300}) {
    const bool kept = plane > 1;
    expect_twins([&](Operands& make) {
      return BatchNorm{make.input(5, 3 * plane), plane, values(make, 3), values(make, 3),          2, kept,
                       values(make, 6),          0.1F,  values(make, 6), make.output(5, 3 * plane)};
    });
    expect_twins(
        [&](Operands& make) {
          return BatchNormGradient{
              make.input(5, 3 * plane), make.input(5, 3 * plane), plane,
              values(make, 3),          values(make, 6),          {values(make, 3), kept},
              {values(make, 3), kept},  make.output(5, 3 * plane)};
        },
        1e-4F);
    expect_twins([&](Operands& make) {
      return BiasGradient{make.input(5, 3 * plane), plane, {values(make, 3), kept}};
    });
  }
}

TEST_F(CudaKernels, DenseLayersTheLossAndTheOptimizers) {
  for (const std::int64_t rows : {1, 200}) {
    expect_twins([&](Operands& make) {
      return MatmulWeightGradient{make.input(rows, 9), make.input(rows, 80), {values(make, 720), rows > 1}};
    });
  }
  expect_twins([](Operands& make) {
    return ReluGradient{make.input(3, 40), make.input(3, 40), make.output(3, 40)};
  });
  expect_twins([](Operands& make) { return Assign{make.input(3, 40), make.output(3, 40)}; });
  expect_twins([](Operands& make) {
    return CrossEntropy{make.input(3, 700, 128), make.indices(3, 700), 0.25F, values(make, 3),
                        make.output(3, 700)};
  });
  for (const int moments : {0, 1, 2}) {
    expect_twins(Layout::dense, [&](Operands& make) {
      return Update{300,
                    values(make, 300),
                    values(make, 300),
                    moments > 0 ? values(make, 300) : nullptr,
                    moments > 1 ? make.output(1, 300).data : nullptr,
                    0.5F};
    });
  }
}

}  // namespace
}  // namespace spillcast::kernels::cuda
